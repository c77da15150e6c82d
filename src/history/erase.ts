import { createPendingAuditEntry } from "../access/audit.ts";
import { HooklaneError } from "../api/errors.ts";
import type { EraseResult } from "../api/hooklane.ts";
import type { Context } from "../runtime/context.ts";
import {
  ERASED_REASON,
  eraseBodies,
  eraseRelatedData,
  selectBroadcastDeliveries,
  selectEventsToErase,
} from "../store/queries/history/erase.ts";
import { HAS_HISTORY_LOCK } from "../store/queries/history/history-lock.ts";
import type { KeysetRange } from "../store/queries/history/index-scan.ts";
import {
  MAX_BATCH_WEIGHT,
  selectDeliveryIds,
  selectKeys,
  type WEIGHTED_ROW,
} from "../store/queries/history/removal.ts";
import { verifyShardCount } from "../store/queries/shard-count.ts";
import type { Query } from "../store/sql/query.ts";
import type { Sql } from "../store/sql/sql.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { resolveStoredTenant, type Scope } from "../validation/tenant-scope.ts";
import { groupByWeight, iteratePages, runWithHistoryLock } from "./batches.ts";
import { cancelDeliveries } from "./change-deliveries.ts";
import { eraseOptions } from "./input.ts";

/**
 * Each batch runs three statements, so that each sees what committed during the previous one: no delivery is created
 * once the body is removed, and no response is stored once the delivery is cancelled. The subject is cleared last, so a
 * second call can complete an interrupted one.
 */
export async function erase(context: Context, scope: Scope, options: unknown): Promise<EraseResult> {
  const { db } = context;
  const { tenantId, subject } = parseOrThrow(eraseOptions, options, "INVALID_INPUT", "options");
  const tenant = resolveStoredTenant(scope, tenantId);
  if (tenant === undefined) {
    throw new HooklaneError(
      "INVALID_INPUT",
      "Invalid options. tenantId is missing. Pass null for events without a tenant.",
    );
  }
  await verifyShardCount(db, db.store);
  const result = { eventsErased: 0, responsesErased: 0, deliveriesCancelled: 0 };
  // The entry omits `subject`, which identifies the person.
  const details = { wholeTenant: subject === undefined };
  const auditEntry = createPendingAuditEntry(context, { action: "data.erased", tenant, targetId: null, details });

  async function forEachBatch(
    find: (keyset: KeysetRange) => Query<typeof WEIGHTED_ROW>,
    work: (keys: Sql) => Promise<void>,
  ): Promise<void> {
    for await (const rows of iteratePages(
      (keyset) => db.run(find(keyset)),
      ({ key }) => key,
    )) {
      for (const group of groupByWeight(rows, ({ weight }) => weight, MAX_BATCH_WEIGHT)) await work(selectKeys(group));
    }
  }

  async function eraseDeliveries(ids: Sql, eventSeqs: Sql | null): Promise<void> {
    result.deliveriesCancelled += await cancelDeliveries(context, ids, ERASED_REASON);
    result.responsesErased += (await runWithHistoryLock(db, eraseRelatedData(ids, eventSeqs))).responses;
  }

  await forEachBatch(
    (keyset) => selectEventsToErase(tenant, subject, keyset),
    async (seqs) => {
      const query = auditEntry.attachTo(eraseBodies(seqs), HAS_HISTORY_LOCK);
      result.eventsErased += (await runWithHistoryLock(db, query)).erased;
      await eraseDeliveries(selectDeliveryIds(seqs), seqs);
    },
  );
  await auditEntry.flush();
  if (subject === undefined && tenant !== "") {
    await forEachBatch(
      (keyset) => selectBroadcastDeliveries(tenant, keyset),
      (ids) => eraseDeliveries(ids, null),
    );
  }
  return result;
}
