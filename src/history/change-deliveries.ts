import { setImmediate as nextTick } from "node:timers/promises";
import type { CancelPendingResult, DeliveriesApi, RetryFailedResult } from "../api/deliveries.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Context } from "../runtime/context.ts";
import { type AuditedOperation, selectEndpointTenants, withCountedAuditEntries } from "../store/queries/audit.ts";
import { findByIds } from "../store/queries/history/deliveries.ts";
import { findByKey, findByTime } from "../store/queries/history/delivery-search.ts";
import { buildKeyCondition } from "../store/queries/history/events.ts";
import type { LockedQuery } from "../store/queries/history/history-lock.ts";
import type { KeysetRange } from "../store/queries/history/index-scan.ts";
import { selectKeys } from "../store/queries/history/removal.ts";
import {
  advanceRetriesQuery,
  cancelDeliveriesQuery,
  retryDeliveriesQuery,
  selectRetryCandidates,
} from "../store/queries/history/requeue.ts";
import type { Query } from "../store/sql/query.ts";
import type { Shape } from "../store/sql/shape.ts";
import { type Sql, sql } from "../store/sql/sql.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { iteratePages, PAGE_SIZE, runWithHistoryLock } from "./batches.ts";
import { cancelPendingOptions, type ParsedDeliveryFilter, reasonOption, retryFailedOptions } from "./input.ts";
import { findDeliveryById, readNow } from "./lookups.ts";
import { searchDeliveries, toSearch } from "./search-deliveries.ts";

/** Adds an audit entry for each tenant whose deliveries `query` changes. `endpointKeys` has one row for each of them. */
function withDeliveryAudit<Columns extends Shape>(
  { actor }: Context,
  query: Query<Columns>,
  operation: AuditedOperation,
  endpointKeys: Sql,
): Query<Columns> {
  return withCountedAuditEntries(query, actor, operation, selectEndpointTenants(endpointKeys));
}

/** Cancels the pending deliveries among `ids`, a SELECT, and returns their number. Audited if `audit` is passed. */
export async function cancelDeliveries(
  context: Context,
  ids: Sql,
  reason: string | null,
  audit?: Pick<AuditedOperation, "targetId">,
): Promise<number> {
  const { db, wakeups } = context;
  const query = cancelDeliveriesQuery(ids, reason);
  const audited =
    audit &&
    withDeliveryAudit(
      context,
      query,
      { action: "delivery.cancelled", ...audit },
      sql`select endpoint_key from step.ended`,
    );
  const [{ cancelled } = { cancelled: 0 }] = await db.run(audited ?? query);
  if (cancelled > 0) wakeups.notifyLanesChanged();
  return cancelled;
}

async function retryDeliveries(
  context: Context,
  query: LockedQuery<"retried">,
  targetId: string | null,
): Promise<number> {
  const { db, wakeups } = context;
  const operation = { action: "delivery.retried", targetId } as const;
  const { retried } = await runWithHistoryLock(
    db,
    withDeliveryAudit(context, query, operation, sql`select endpoint_key from step.requeued`),
  );
  if (retried > 0) wakeups.notifyLanesChanged();
  return retried;
}

async function advanceRetries(context: Context, ids: Sql, targetId: string): Promise<number> {
  const { db, wakeups } = context;
  const operation = { action: "delivery.retried", targetId } as const;
  const query = withDeliveryAudit(
    context,
    advanceRetriesQuery(ids),
    operation,
    sql`select endpoint_key from step.advanced`,
  );
  const [{ advanced } = { advanced: 0 }] = await db.run(query);
  if (advanced > 0) wakeups.notifyLanesChanged();
  return advanced;
}

/** Returns `until`, or the database's time if that is earlier, so that deliveries created from now on do not match. */
async function clampUntil({ db }: Context, until = Number.POSITIVE_INFINITY): Promise<number> {
  return Math.min(until, (await readNow(db)) + 1);
}

interface RetryPage {
  matchedCount: number;
  /** The matches that count towards `limit`. */
  candidates: { id: number; createdAt: number; isSendable: number }[];
}

/** Yields the failed deliveries that match `options`, with at most one candidate for each event and endpoint. */
export async function* iterateRetryCandidates(
  context: Context,
  scope: Scope,
  options: ParsedDeliveryFilter & { limit?: number },
): AsyncGenerator<RetryPage> {
  const { limit = Number.POSITIVE_INFINITY, since, until } = options;
  const search = await toSearch(context, scope, options);
  if (!search) return;

  // With `limit`, select the newest: the oldest may have no body, and would exhaust `limit` on every call.
  const oldestFirst = options.limit === undefined;
  const findFailed = (keysetRange: KeysetRange): Sql =>
    buildKeyCondition(search.event)
      ? findByKey(search, ["failed"], keysetRange)
      : findByTime(search, "failed", keysetRange);
  const selectedPairs = new Set<string>();
  let remaining = limit;
  for await (const rows of iteratePages(
    (keyset) =>
      context.db.run(selectRetryCandidates(findFailed({ ...keyset, oldestFirst, since, until }), oldestFirst)),
    ({ id }) => id,
  )) {
    const page: RetryPage = { matchedCount: 0, candidates: [] };
    for (const row of rows) {
      if (remaining === 0) break;
      page.matchedCount++;
      const pair = `${row.eventSeq}:${row.endpointKey}`;
      // A superseded delivery stays `failed` permanently, so it does not count towards the limit.
      if (row.isSuperseded || selectedPairs.has(pair)) continue;
      if (row.hasOtherDelivery) selectedPairs.add(pair);
      remaining--;
      page.candidates.push(row);
    }
    yield page;
    if (remaining === 0) return;
  }
}

async function retryFailed(context: Context, scope: Scope, input: unknown): Promise<RetryFailedResult> {
  const options = parseOrThrow(retryFailedOptions, input, "INVALID_INPUT", "options");
  const { reason = null, dryRun } = options;
  const until = dryRun ? await clampUntil(context, options.until) : options.until;
  const result: RetryFailedResult = { matched: 0, retried: 0, skipped: 0 };
  if (dryRun) result.until = new Date(until as number);
  for await (const { matchedCount, candidates } of iterateRetryCandidates(context, scope, { ...options, until })) {
    const ids = candidates.filter(({ isSendable }) => isSendable).map(({ id }) => id);
    result.matched += matchedCount;
    result.retried +=
      dryRun || ids.length === 0
        ? ids.length
        : await retryDeliveries(context, retryDeliveriesQuery(findByIds(ids), "failed", reason), null);
  }
  return { ...result, retried: dryRun ? 0 : result.retried, skipped: result.matched - result.retried };
}

async function cancelPending(context: Context, scope: Scope, input: unknown): Promise<CancelPendingResult> {
  const { reason = null, dryRun, ...filter } = parseOrThrow(cancelPendingOptions, input, "INVALID_INPUT", "options");
  // An unset variable in the only filter must not cancel every delivery.
  if (Object.values(filter).every((value) => value === undefined || value === "")) {
    throw new HooklaneError(
      "INVALID_INPUT",
      "cancelPending needs a filter, such as endpointId. To cancel every pending delivery, pass the current time as until.",
    );
  }
  const until = await clampUntil(context, filter.until);
  const result: CancelPendingResult = { matched: 0, cancelled: 0, ...(dryRun && { until: new Date(until) }) };
  const search = await toSearch(context, scope, filter);
  for (let after: readonly number[] | null | undefined = null; search && after !== undefined; await nextTick()) {
    const keysetRange: KeysetRange = { since: filter.since, until, after, limit: PAGE_SIZE };
    const matches = await searchDeliveries(context.db, search, ["pending"], keysetRange);
    result.matched += matches.length;
    if (!dryRun && matches.length > 0) {
      result.cancelled += await cancelDeliveries(
        context,
        selectKeys(matches.map(({ row }) => ({ key: row.id }))),
        reason,
        { targetId: null },
      );
    }
    after = matches[PAGE_SIZE - 1]?.position;
  }
  return result;
}

export function createDeliveryActions(
  context: Context,
  scope: Scope,
): Pick<DeliveriesApi, "retry" | "retryNow" | "retryFailed" | "cancel" | "cancelPending"> {
  /** `change` gets a SELECT of the delivery, and returns the number of deliveries that it changed. */
  function createSingleAction(
    change: (delivery: Sql, reason: string | null, targetId: string) => Promise<number>,
  ): DeliveriesApi["retry"] {
    return async (id, options = {}) => {
      const { reason = null } = parseOrThrow(reasonOption, options, "INVALID_INPUT", "options");
      const delivery = findDeliveryById(await context.loadIdCipher(), scope, id);
      return delivery !== null && (await change(delivery, reason, id.toLowerCase())) > 0;
    };
  }

  return {
    retry: createSingleAction((delivery, reason, targetId) =>
      retryDeliveries(context, retryDeliveriesQuery(delivery, "any", reason), targetId),
    ),
    retryNow: createSingleAction((delivery, _reason, targetId) =>
      advanceRetries(context, sql`select id from (${delivery}) d`, targetId),
    ),
    retryFailed: (options = {}) => retryFailed(context, scope, options),
    cancel: createSingleAction((delivery, reason, targetId) =>
      cancelDeliveries(context, sql`select id from (${delivery}) d`, reason, { targetId }),
    ),
    cancelPending: (options) => cancelPending(context, scope, options ?? {}),
  };
}
