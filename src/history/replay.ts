import { recordAudit } from "../access/audit.ts";
import { HooklaneError } from "../api/errors.ts";
import type { ReplayResult } from "../api/events.ts";
import { parseEventData } from "../domain/envelope.ts";
import { findMismatch, findUnmatchedPath, toRoutableEvent } from "../domain/match.ts";
import type { StoredState } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";
import { selectEndpointTenants, withCountedAuditEntries } from "../store/queries/audit.ts";
import { replayEventQuery } from "../store/queries/history/requeue.ts";
import { sql } from "../store/sql/sql.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { resolveStoredTenant, type Scope } from "../validation/tenant-scope.ts";
import { runWithHistoryLock } from "./batches.ts";
import { replayOptions } from "./input.ts";
import { requireEvent } from "./lookups.ts";
import { type LoadedSubscriber, readSubscriberPages } from "./subscriber-pages.ts";

const QUEUED_TENANTS = selectEndpointTenants(sql`select endpoint_key from step.enqueued`);

function createBodyPurgedError(): HooklaneError {
  return new HooklaneError("BODY_PURGED", "The event's body has been purged or erased. Publish it as a new event.");
}

export async function replayEvent(context: Context, scope: Scope, id: string, options: unknown): Promise<ReplayResult> {
  const { db, wakeups, actor } = context;
  const { reason = null, tenantId, endpointIds } = parseOrThrow(replayOptions, options, "INVALID_INPUT", "options");
  const requestedTenant = resolveStoredTenant(scope, tenantId);
  const event = await requireEvent(db, scope, id);
  if (!event.broadcast && requestedTenant !== undefined && requestedTenant !== event.tenant) {
    throw new HooklaneError(
      "INVALID_INPUT",
      "tenantId is not the event's tenant, and a replay cannot change an event's tenant. Omit it.",
    );
  }
  if (event.body === null) throw createBodyPurgedError();
  if (event.cancelledAt !== null) {
    throw new HooklaneError("CONFLICT", "The event was cancelled and cannot be replayed. Publish it as a new event.");
  }
  const tenant = event.broadcast ? requestedTenant : event.tenant;
  const routable = { ...toRoutableEvent(event), ...(endpointIds && { endpointIds: new Set(endpointIds) }) };
  const data = parseEventData(event, event.type);
  const matches = (row: LoadedSubscriber): boolean => {
    const subscriber = { ...row, state: row.state as StoredState, subscription: JSON.parse(row.subscription) };
    return findMismatch(subscriber, routable) === null && findUnmatchedPath(subscriber.subscription, data) === null;
  };

  const operation = { action: "event.replayed", targetId: event.id } as const;
  const replayedEndpointIds: string[] = [];
  for await (const rows of readSubscriberPages(db, tenant)) {
    const targets = rows.filter(matches);
    if (targets.length === 0) continue;
    const query = withCountedAuditEntries(
      replayEventQuery(event.seq, targets, reason),
      actor,
      operation,
      QUEUED_TENANTS,
    );
    if (!(await runWithHistoryLock(db, query)).sendable) throw createBodyPurgedError();
    wakeups.notifyLanesChanged();
    replayedEndpointIds.push(...targets.map(({ endpointId }) => endpointId));
  }
  if (replayedEndpointIds.length === 0) {
    await recordAudit(context, { ...operation, tenant: tenant ?? "", details: { count: 0 } });
  }
  return { eventId: event.id, deliveriesCreated: replayedEndpointIds.length, endpointIds: replayedEndpointIds };
}
