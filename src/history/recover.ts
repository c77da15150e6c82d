import { recordAudit } from "../access/audit.ts";
import type { RecoverResult } from "../api/endpoints.ts";
import { parseEventData } from "../domain/envelope.ts";
import { findMismatch, findUnmatchedPath, toRoutableEvent } from "../domain/match.ts";
import type { Subscription } from "../domain/revision.ts";
import { type EndpointRecord, findEndpoint, requireFound } from "../endpoints/records.ts";
import type { Context } from "../runtime/context.ts";
import type { Database } from "../store/database.ts";
import { selectEndpointTenants, withCountedAuditEntries } from "../store/queries/audit.ts";
import { readContents } from "../store/queries/contents.ts";
import { type Candidate, recoverMissing, selectCandidates } from "../store/queries/history/recover.ts";
import { sql } from "../store/sql/sql.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { groupByWeight, iteratePages, runWithHistoryLock } from "./batches.ts";
import { recoverOptions } from "./input.ts";
import { loadRevisions } from "./lookups.ts";

const MAX_BODY_BYTES_PER_READ = 16 * 1024 * 1024;

const QUEUED_TENANTS = selectEndpointTenants(
  sql`select endpoint_key from step.requeued union all select endpoint_key from step.enqueued`,
);

function hasFailed({ terminalStatus, isTest }: Candidate): boolean {
  return (terminalStatus === "failed" || terminalStatus === "expired") && !isTest;
}

/** Returns those of `events` that matched the endpoint's subscription when they were published. */
async function filterSubscribedAtPublish(
  db: Database,
  endpoint: EndpointRecord,
  events: readonly Candidate[],
): Promise<Set<Candidate>> {
  const revisions = await loadRevisions(
    db,
    events.map(({ revision }) => revision),
  );
  const subscribed = new Set<Candidate>();
  const eventsNeedingBody: [Candidate, Subscription][] = [];
  for (const event of events) {
    const revisionAtPublish = revisions.get(event.revision);
    // An imported event has a recent `seq` regardless of its age, so the times are compared too.
    if (!revisionAtPublish || event.createdAt < endpoint.createdAt) continue;
    const mismatch = findMismatch({ ...revisionAtPublish, endpointId: endpoint.id }, toRoutableEvent(event));
    if (mismatch !== null && mismatch !== "disabled") continue;
    if (revisionAtPublish.subscription.match !== null && event.hasBody)
      eventsNeedingBody.push([event, revisionAtPublish.subscription]);
    // If the body is purged, an event that an active endpoint did not get is assumed to have failed `match`.
    else if (revisionAtPublish.subscription.match === null || mismatch === "disabled") subscribed.add(event);
  }
  for (const group of groupByWeight(eventsNeedingBody, ([{ size }]) => size + 1, MAX_BODY_BYTES_PER_READ)) {
    const contents = await db.run(readContents, { requested: group.map(([event]) => event) });
    const bodies = new Map(contents.map((content) => [content.seq, content]));
    for (const [event, subscription] of group) {
      const data = parseEventData(bodies.get(event.seq), event.type);
      if (findUnmatchedPath(subscription, data) === null) subscribed.add(event);
    }
  }
  return subscribed;
}

/** Stateless: each call derives the missing events from the history, so it can be interrupted and repeated. */
export async function recoverEndpoint(
  context: Context,
  scope: Scope,
  id: string,
  options: unknown,
): Promise<RecoverResult> {
  const { db, wakeups, actor } = context;
  const {
    since,
    until,
    dryRun,
    reason = null,
    onProgress,
    signal,
  } = parseOrThrow(recoverOptions, options, "INVALID_INPUT", "options");
  const endpoint = requireFound(await findEndpoint(db, scope, id), id);
  const range = { since, until: Math.min(until ?? Number.POSITIVE_INFINITY, endpoint.now + 1) };
  const progress = { scanned: 0, missing: 0, queued: 0, purged: 0 };
  const getResult = (): RecoverResult => (dryRun ? { ...progress, until: new Date(range.until) } : progress);
  const operation = { action: "endpoint.recovered", targetId: endpoint.id } as const;
  if (signal?.aborted) return getResult();
  for await (const events of iteratePages(
    (keyset) => db.run(selectCandidates(endpoint, { ...keyset, ...range })),
    ({ seq }) => seq,
  )) {
    const neverQueued = events.filter(({ deliveryId, unrouted }) => deliveryId === null && !unrouted);
    const subscribedEvents = await filterSubscribedAtPublish(db, endpoint, neverQueued);
    const missing = events.filter(
      (event) => event.cancelledAt === null && (subscribedEvents.has(event) || hasFailed(event)),
    );
    const sendable = missing.filter(({ hasBody }) => hasBody);
    progress.scanned += events.length;
    progress.missing += missing.length;
    progress.purged += missing.length - sendable.length;
    if (!dryRun && sendable.length > 0) {
      const deliveryIds = sendable.flatMap(({ deliveryId }) => deliveryId ?? []);
      const eventSeqs = sendable.filter((event) => subscribedEvents.has(event)).map(({ seq }) => seq);
      const recovery = recoverMissing(endpoint.key, { deliveryIds, eventSeqs }, reason);
      const audited = withCountedAuditEntries(recovery, actor, operation, QUEUED_TENANTS);
      progress.queued += (await runWithHistoryLock(db, audited)).queued;
      wakeups.notifyLanesChanged();
    }
    onProgress?.({ ...progress });
    if (signal?.aborted) break;
  }
  if (!dryRun && progress.queued === 0) {
    await recordAudit(context, { ...operation, tenant: endpoint.tenant, details: { count: 0 } });
  }
  return getResult();
}
