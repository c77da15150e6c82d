import { groupByWeight } from "../history/batches.ts";
import {
  type ImportedAttempt,
  type ImportedDelivery,
  selectExistingDeliveries,
  storeImportedDeliveries,
} from "../store/queries/importing/deliveries.ts";
import { purgeImportedEvents } from "../store/queries/importing/events.ts";
import {
  type SourceAttempt,
  type SourceDelivery,
  selectSourceAttempts,
  selectSourceDeliveries,
} from "../store/queries/importing/nestarc.ts";
import { purgeImportedResponses, selectStoredResponses } from "../store/queries/importing/responses.ts";
import { createPair, type DeliveryPair, hasSourceChanged, toAttempts, toDelivery } from "./delivery-rows.ts";
import { addProblem, type ImportJob, MAX_BATCH_BYTES } from "./job.ts";
import { prefetchFirstBatch, runPipeline, type WritePage } from "./pipeline.ts";
import { findResponsePurge } from "./response-purges.ts";
import { listShardJobs } from "./shards.ts";

const PAGE_SIZE = 1_000;
const ESTIMATED_ROW_BYTES = 500;

interface DeliveryBatch {
  kind: "added" | "updated";
  pairs: readonly DeliveryPair[];
  deliveries: ImportedDelivery[];
  attempts: ImportedAttempt[];
}

/** The deliveries that are reported as problems once all pages are written. */
interface ProblemCounts {
  lateCount: number;
  maybeSentCount: number;
}

async function pairWithExisting(
  { context, importHistory }: ImportJob,
  sourceRows: readonly SourceDelivery[],
): Promise<DeliveryPair[]> {
  const byId = new Map(sourceRows.map((sourceRow) => [sourceRow.id, sourceRow]));
  const existingRows = await context.db.run(selectExistingDeliveries(sourceRows));
  return existingRows.map((existing) =>
    createPair(byId.get(existing.importedId) as SourceDelivery, existing, importHistory),
  );
}

/** `late` means that the delivery's event or endpoint was created after the stage that imports it had finished. */
function classifyDelivery(
  { report, skipped }: ImportJob,
  pair: DeliveryPair,
): "added" | "updated" | "unchanged" | "skipped" | "late" {
  const { sourceRow, existing } = pair;
  if (existing.deliveryId !== null) return hasSourceChanged(pair) ? "updated" : "unchanged";
  if (existing.eventSeq !== null && existing.endpointKey !== null) return "added";
  const isMissing = (id: string, stored: number | null): boolean => stored === null && skipped.has(id);
  if (isMissing(sourceRow.eventId, existing.eventSeq) || isMissing(sourceRow.endpointId, existing.endpointKey))
    return "skipped";
  return report.dryRun ? "added" : "late";
}

async function readAttempts(
  { context, source, layout }: ImportJob,
  pairs: readonly DeliveryPair[],
): Promise<Map<string, SourceAttempt[]>> {
  const byDelivery = new Map(pairs.map(({ sourceRow }): [string, SourceAttempt[]] => [sourceRow.id, []]));
  if (!layout.columns.has("delivery_attempts.id")) return byDelivery;
  const query = selectSourceAttempts(layout, [...byDelivery.keys()], context.config.limits.responseChars);
  for (const attempt of await source.run(query)) byDelivery.get(attempt.deliveryId)?.push(attempt);
  return byDelivery;
}

async function loadBatch(
  job: ImportJob,
  { kind, pairs }: Pick<DeliveryBatch, "kind" | "pairs">,
): Promise<DeliveryBatch> {
  const { responseChars } = job.context.config.limits;
  const sourceAttempts = await readAttempts(job, pairs);
  const deliveries = pairs.map(toDelivery);
  const attempts = pairs.flatMap((pair) =>
    toAttempts(pair, sourceAttempts.get(pair.sourceRow.id) ?? [], responseChars),
  );
  return { kind, pairs, deliveries, attempts };
}

async function storeBatch(
  { context, report }: ImportJob,
  { kind, pairs, deliveries, attempts }: DeliveryBatch,
): Promise<void> {
  const stored = new Set(
    report.dryRun
      ? deliveries.map(({ sourceId }) => sourceId)
      : (await context.db.run(storeImportedDeliveries(kind, deliveries, attempts))).map((row) => row.importedId),
  );
  if (kind === "updated" && !report.dryRun) {
    // The events stage could not purge these bodies while the deliveries were still pending in Hooklane.
    await context.db.run(
      purgeImportedEvents(pairs.map(({ sourceRow }) => ({ id: sourceRow.eventId, purgedAt: sourceRow.purgedAt }))),
    );
  }
  const queuedCount = deliveries.filter(({ sourceId, nextDue }) => nextDue !== null && stored.has(sourceId)).length;
  report.deliveries[kind] += stored.size;
  report.deliveries.unchanged += pairs.length - stored.size;
  report.attempts += attempts.filter(({ sourceId }) => stored.has(sourceId)).length;
  report.pending += queuedCount;
  if (queuedCount > 0 && !report.dryRun) context.wakeups.notifyLanesChanged();
}

/** Applies the source's response purges to deliveries that were imported earlier. Returns the affected source ids. */
async function applyResponsePurges(job: ImportJob, pairs: readonly DeliveryPair[]): Promise<Set<string>> {
  const { db } = job.context;
  const pairsById = new Map(pairs.map((pair) => [pair.existing.deliveryId as number, pair]));
  const responses = await db.run(selectStoredResponses([...pairsById.keys()]));
  const affectedIds = new Set<string>();
  if (responses.length === 0) return affectedIds;
  const sourceAttempts = await readAttempts(job, pairs);
  const purges = responses.flatMap((response) => {
    const pair = pairsById.get(response.deliveryId) as DeliveryPair;
    const purge = findResponsePurge(pair, sourceAttempts.get(pair.sourceRow.id) ?? [], response);
    if (purge) affectedIds.add(pair.sourceRow.id);
    return purge ?? [];
  });
  if (purges.length > 0 && !job.report.dryRun) await db.run(purgeImportedResponses(purges));
  return affectedIds;
}

async function prepareDeliveryPage(
  job: ImportJob,
  sourceRows: readonly SourceDelivery[],
  counts: ProblemCounts,
): Promise<WritePage> {
  const { context, report } = job;
  const { responseChars } = context.config.limits;
  const estimateBytes = ({ sourceRow }: DeliveryPair): number =>
    ESTIMATED_ROW_BYTES + sourceRow.attempts * (ESTIMATED_ROW_BYTES + responseChars);
  const pairsByClass: Record<ReturnType<typeof classifyDelivery>, DeliveryPair[]> = {
    added: [],
    updated: [],
    unchanged: [],
    skipped: [],
    late: [],
  };
  for (const pair of await pairWithExisting(job, sourceRows)) pairsByClass[classifyDelivery(job, pair)].push(pair);
  const { unchanged, updated } = pairsByClass;
  const batches = await prefetchFirstBatch(
    (["added", "updated"] as const).flatMap((kind) =>
      Array.from(groupByWeight(pairsByClass[kind], estimateBytes, MAX_BATCH_BYTES), (pairs) => ({ kind, pairs })),
    ),
    (batch) => loadBatch(job, batch),
  );
  return async () => {
    let purgedCount = 0;
    for (const batch of groupByWeight([...unchanged, ...updated], estimateBytes, MAX_BATCH_BYTES)) {
      const affectedIds = await applyResponsePurges(job, batch);
      purgedCount += unchanged.filter(({ sourceRow }) => affectedIds.has(sourceRow.id)).length;
    }
    for await (const batch of batches) await storeBatch(job, batch);
    report.deliveries.updated += purgedCount;
    report.deliveries.unchanged += unchanged.length - purgedCount;
    report.deliveries.skipped += pairsByClass.skipped.length + pairsByClass.late.length;
    counts.lateCount += pairsByClass.late.length;
    counts.maybeSentCount += pairsByClass.added.filter((pair) => pair.maybeSent).length;
  };
}

export async function* importDeliveries(job: ImportJob): AsyncGenerator<void> {
  const { context, source, layout, endpointShards } = job;
  const { responseChars } = context.config.limits;
  const readPage = (last?: SourceDelivery): Promise<SourceDelivery[]> =>
    source.run(selectSourceDeliveries(layout, { after: last?.id, limit: PAGE_SIZE, responseChars }));
  const shardJobs = listShardJobs(job);
  const counts: ProblemCounts = { lateCount: 0, maybeSentCount: 0 };
  yield* runPipeline(readPage, async (sourceRows) => {
    const writes: WritePage[] = [];
    for (const [shardIndex, rows] of Map.groupBy(sourceRows, ({ endpointId }) => endpointShards.get(endpointId) ?? 0)) {
      writes.push(await prepareDeliveryPage(shardJobs[shardIndex] as ImportJob, rows, counts));
    }
    return writes;
  });
  const { lateCount, maybeSentCount } = counts;
  if (maybeSentCount > 0) {
    const message =
      `Pending deliveries are older than history that retention has deleted (${maybeSentCount}). They may have been sent ` +
      "after an earlier import, so they were imported as cancelled. Retry those that must be sent before retention deletes them.";
    addProblem(job, { kind: "maybe_sent", message });
  }
  if (lateCount > 0) {
    const message = `Deliveries were queued while the import ran (${lateCount}). Stop the old application, and import again.`;
    addProblem(job, { kind: "skipped", message });
  }
}
