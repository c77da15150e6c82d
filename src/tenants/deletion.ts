import { setTimeout as sleep } from "node:timers/promises";
import { deleteTenantCredentials } from "../access/delete-tenant.ts";
import type { TenantDeletionResult } from "../api/tenants.ts";
import { reviseEndpoint } from "../endpoints/records.ts";
import { markDeleted } from "../endpoints/state.ts";
import { groupByWeight, iteratePages, runWithHistoryLock } from "../history/batches.ts";
import { cancelDeliveries } from "../history/change-deliveries.ts";
import { readNow } from "../history/lookups.ts";
import type { Context } from "../runtime/context.ts";
import { deleteInBatches } from "../store/delete-in-batches.ts";
import { ERASED_REASON, eraseBodies, eraseRelatedData } from "../store/queries/history/erase.ts";
import type { KeysetRange } from "../store/queries/history/index-scan.ts";
import {
  MAX_BATCH_WEIGHT,
  selectDeliveryIds,
  selectKeys,
  type WEIGHTED_ROW,
} from "../store/queries/history/removal.ts";
import { verifyShardCount } from "../store/queries/shard-count.ts";
import * as queries from "../store/queries/tenant-deletion.ts";
import type { Query } from "../store/sql/query.ts";
import type { Sql } from "../store/sql/sql.ts";
import { nameSchema } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";

const ENDPOINT_BATCH_SIZE = 100;
/** Other processes accept cached credentials for this long. What the tenant writes with them must be deleted too. */
const REVOCATION_DELAY_MS = 1_000;
const ROUTER_POLL_MS = 25;
/** Longer than the default lease, so that a crashed worker does not leave a deletion incomplete. */
const ROUTER_TIMEOUT_MS = 30_000;
/** A pass is repeated if the tenant gained data during it. */
const MAX_PASSES = 10;

/** The events that the `notices` option publishes. They belong to the operator, and name the tenant and its URLs. */
const NOTICE_EVENT_TYPES = [
  "hooklane.delivery.failed",
  "hooklane.delivery.expired",
  "hooklane.endpoint.degraded",
  "hooklane.endpoint.opened",
  "hooklane.endpoint.recovered",
  "hooklane.endpoint.disabled",
];

interface DeletionOptions {
  routerTimeoutMs: number;
  signal?: AbortSignal;
}

/** Removes the data of one tenant in batches. Every batch is idempotent, so any process can continue a deletion. */
class TenantDeletion {
  readonly #context: Context;
  readonly #tenant: string;
  readonly #options: DeletionOptions;
  readonly #counts = { endpointsDeleted: 0, eventsDeleted: 0, deliveriesDeleted: 0 };
  /** The latest revision that marks one of the tenant's endpoints as deleted. */
  #lastRevision = 0;

  constructor(context: Context, tenant: string, options: DeletionOptions) {
    this.#context = context;
    this.#tenant = tenant;
    this.#options = options;
  }

  async run(): Promise<TenantDeletionResult> {
    const { db } = this.#context;
    for (let pass = 1; pass <= MAX_PASSES; pass++) {
      const endpointCount = await this.#markEndpointsDeleted();
      // Each pass ends at a fixed time, so that concurrent publishing cannot prolong it.
      await this.#deleteOutboxRows((await readNow(db)) + 1);
      const isRouted = await this.#waitForRouter();
      await this.#deleteDeliveries();
      await this.#deleteEvents((await readNow(db)) + 1);
      if (!isRouted) break;
      // Another pass removes what a router or a publisher committed while the endpoints still existed.
      if (endpointCount > 0) {
        await this.#deleteEndpointRows();
        continue;
      }
      await this.#eraseNoticeEvents();
      await deleteInBatches(db, (limit) => queries.deleteStoredResponses(this.#tenant, limit));
      await deleteInBatches(db, (limit) => queries.deleteOtherAuditEntries(this.#tenant, limit));
      const { isPending } = await runWithHistoryLock(db, queries.finishDeletion(this.#tenant));
      if (!isPending) return { complete: true, ...this.#counts };
    }
    return { complete: false, ...this.#counts };
  }

  async *#iterateEndpoints(): AsyncGenerator<{ key: number; id: string; state: string; revision: number }[]> {
    for (let afterKey: number | undefined = 0; afterKey !== undefined; await sleep()) {
      this.#options.signal?.throwIfAborted();
      const query = queries.selectTenantEndpoints(this.#tenant, afterKey, ENDPOINT_BATCH_SIZE);
      const rows: { key: number; id: string; state: string; revision: number }[] = await this.#context.db.run(query);
      if (rows.length > 0) yield rows;
      afterKey = rows[ENDPOINT_BATCH_SIZE - 1]?.key;
    }
  }

  /** Stops delivery, and notifies the router through the outbox. Returns the number of the tenant's endpoint rows. */
  async #markEndpointsDeleted(): Promise<number> {
    let endpointCount = 0;
    for await (const rows of this.#iterateEndpoints()) {
      endpointCount += rows.length;
      for (const { id, state, revision } of rows) {
        const edit = {
          scope: this.#tenant,
          id,
          tx: undefined,
          action: "endpoint.deleted",
          change: markDeleted,
        } as const;
        const marked = state === "deleted" ? null : await reviseEndpoint(this.#context, edit);
        if (marked) this.#counts.endpointsDeleted++;
        this.#lastRevision = Math.max(this.#lastRevision, marked?.revision ?? revision);
      }
    }
    return endpointCount;
  }

  async #deleteOutboxRows(untilMs: number): Promise<void> {
    const { signal } = this.#options;
    await deleteInBatches(this.#context.db, (limit) => queries.deleteOutboxRows(this.#tenant, untilMs, limit), signal);
    signal?.throwIfAborted();
  }

  /** An endpoint's rows must outlive the router's cached subscription, which would continue to match broadcasts. */
  async #waitForRouter(): Promise<boolean> {
    const { routerTimeoutMs, signal } = this.#options;
    for (const deadline = performance.now() + routerTimeoutMs; ; await sleep(ROUTER_POLL_MS, undefined, { signal })) {
      const [row] = await this.#context.db.run(queries.checkRouterProgress(this.#tenant, this.#lastRevision));
      if (!row?.isBehind) return true;
      if (performance.now() >= deadline) return false;
    }
  }

  async *#iterateBatches(find: (keyset: KeysetRange) => Query<typeof WEIGHTED_ROW>): AsyncGenerator<Sql> {
    for await (const rows of iteratePages(
      (keyset) => this.#context.db.run(find(keyset)),
      ({ key }) => key,
    )) {
      this.#options.signal?.throwIfAborted();
      yield* groupByWeight(rows, ({ weight }) => weight, MAX_BATCH_WEIGHT).map(selectKeys);
    }
  }

  async #deleteDeliveries(): Promise<void> {
    const { db } = this.#context;
    for await (const ids of this.#iterateBatches((keyset) => queries.selectTenantDeliveries(this.#tenant, keyset))) {
      await cancelDeliveries(this.#context, ids, ERASED_REASON);
      await runWithHistoryLock(db, queries.detachDeliveries(ids));
      this.#counts.deliveriesDeleted += (await runWithHistoryLock(db, queries.deleteDetachedDeliveries(ids))).deleted;
    }
  }

  async #deleteEvents(until: number): Promise<void> {
    const batches = this.#iterateBatches((keyset) => queries.selectTenantEvents(this.#tenant, { ...keyset, until }));
    for await (const seqs of batches) {
      this.#counts.eventsDeleted += (await runWithHistoryLock(this.#context.db, queries.deleteEvents(seqs))).deleted;
    }
  }

  async #deleteEndpointRows(): Promise<void> {
    for await (const rows of this.#iterateEndpoints()) {
      await runWithHistoryLock(this.#context.db, queries.deleteEndpointRows(selectKeys(rows), this.#lastRevision));
    }
    this.#context.wakeups.notifyLanesChanged();
  }

  async #eraseNoticeEvents(): Promise<void> {
    const { db } = this.#context;
    for (const type of NOTICE_EVENT_TYPES) {
      for await (const seqs of this.#iterateBatches((keyset) =>
        queries.selectNoticeEvents(this.#tenant, type, keyset),
      )) {
        await runWithHistoryLock(db, eraseBodies(seqs));
        await cancelDeliveries(this.#context, selectDeliveryIds(seqs), ERASED_REASON);
        await runWithHistoryLock(db, eraseRelatedData(selectDeliveryIds(seqs), seqs));
      }
    }
  }
}

/** Deletes the tenant's data from each of `shards` in turn. An instance without shards passes its own context. */
export async function deleteTenant(shards: readonly Context[], id: unknown): Promise<TenantDeletionResult> {
  const tenant = parseOrThrow(nameSchema, id, "INVALID_INPUT", "tenant id");
  const context = shards[0] as Context;
  await verifyShardCount(context.db, context.db.store);
  // Access ends before the deletion is recorded, so a worker that resumes it never has to touch credentials.
  const credentialCount = await deleteTenantCredentials(context, tenant);
  for (const { db, actor } of shards) await db.run(queries.startDeletion(tenant, actor));
  if (credentialCount > 0) await sleep(REVOCATION_DELAY_MS);
  const total = { complete: true, endpointsDeleted: 0, eventsDeleted: 0, deliveriesDeleted: 0 };
  for (const shard of shards) {
    const result = await new TenantDeletion(shard, tenant, { routerTimeoutMs: ROUTER_TIMEOUT_MS }).run();
    total.complete &&= result.complete;
    for (const name of ["endpointsDeleted", "eventsDeleted", "deliveriesDeleted"] as const) total[name] += result[name];
  }
  // The operator may have issued a token or key meanwhile.
  await deleteTenantCredentials(context, tenant);
  return total;
}

/** A maintenance task that continues unfinished deletions. Its wait for the router is short, because it repeats. */
export async function resumeTenantDeletions(context: Context, signal: AbortSignal): Promise<void> {
  try {
    for (const { tenant } of await context.db.run(queries.selectUnfinishedDeletions(REVOCATION_DELAY_MS))) {
      await new TenantDeletion(context, tenant, { routerTimeoutMs: 1_000, signal }).run();
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
