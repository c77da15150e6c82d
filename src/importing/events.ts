import { groupByWeight } from "../history/batches.ts";
import {
  type ExistingEvent,
  type ImportedEvent,
  insertImportedEvents,
  purgeImportedEvents,
  selectExistingEvents,
  updateImportedEndpointIds,
} from "../store/queries/importing/events.ts";
import {
  type EventSummary,
  type SourceEvent,
  selectEventSummaries,
  selectSourceEvents,
} from "../store/queries/importing/nestarc.ts";
import { isRounded } from "../util/json/exact-number.ts";
import { parseWithNumberSources } from "../util/json/parse.ts";
import { addProblem, createEmptyReport, type ImportJob, MAX_BATCH_BYTES } from "./job.ts";
import { prefetchFirstBatch, runPipeline, type WritePage } from "./pipeline.ts";
import { listShardJobs, locateTenants } from "./shards.ts";

const PAGE_SIZE = 1_000;
const BYTES_PER_ENDPOINT_ID = 39;
const MAX_EVENT_PROBLEMS = 100;

/**
 * Reproduces the text that `@nestarc/webhook` sends, which is `JSON.stringify` of the parsed jsonb: no spaces, and
 * `1e+21` where jsonb prints 22 digits. Only a number that a double would round keeps its stored digits.
 */
function formatPayload(jsonbText: string): string {
  return JSON.stringify(parseWithNumberSources(jsonbText, isRounded));
}

/**
 * The source records only the endpoints that an event was queued for, not its intended audience. Restricting it to
 * those endpoints prevents `recover` from sending an event that was addressed to one endpoint to all the others.
 */
function toImportedEvent({ payload, tenant, ...event }: SourceEvent): ImportedEvent {
  const body =
    event.purgedAt === null ? `{"type":${JSON.stringify(event.type)},"data":${formatPayload(payload)}}` : null;
  return {
    ...event,
    // Trimmed as in `send`, so that subscriptions and queries match. Keys are not: two could become equal.
    type: event.type.trim(),
    correlationId: event.correlationId?.trim() || null,
    tenant: tenant ?? "",
    broadcast: Number(tenant === null),
    body,
    size: Buffer.byteLength(body ?? ""),
  };
}

function hasControlCharacter(text: string): boolean {
  return /\p{Cc}/u.test(text);
}

function isStorable({ type, tenant, idempotencyKey, correlationId }: SourceEvent): boolean {
  return !hasControlCharacter([type, tenant, idempotencyKey, correlationId].join());
}

function reportSkipped(job: ImportJob, id: string): void {
  job.skipped.add(id);
  if (++job.report.events.skipped <= MAX_EVENT_PROBLEMS) {
    const message =
      "Its type, tenant, idempotency key or correlation id contains a control character. Correct it in the source table, and import again.";
    addProblem(job, { kind: "skipped", eventId: id, message });
  }
}

function estimateBytes({ bytes, endpoints }: EventSummary): number {
  return bytes + endpoints * BYTES_PER_ENDPOINT_ID;
}

function hasChanged(sourceRow: EventSummary, existing: ExistingEvent | undefined): boolean {
  if (!existing) return true;
  return (
    sourceRow.endpoints > (existing.endpoints ?? Infinity) || (sourceRow.purgedAt !== null && existing.purgeable === 1)
  );
}

async function prepareEventPage(job: ImportJob, summaries: readonly EventSummary[]): Promise<WritePage> {
  const { context, source, layout, report } = job;
  const getIds = (rows: readonly EventSummary[]): string[] => rows.map(({ id }) => id);
  const existing = new Map((await context.db.run(selectExistingEvents(getIds(summaries)))).map((row) => [row.id, row]));
  const changed = summaries.filter((sourceRow) => hasChanged(sourceRow, existing.get(sourceRow.id)));
  const batches = await prefetchFirstBatch(groupByWeight(changed, estimateBytes, MAX_BATCH_BYTES), async (batch) => {
    const sourceRows = await source.run(selectSourceEvents(layout, getIds(batch)));
    const { storable = [], skipped = [] } = Object.groupBy(sourceRows, (row) =>
      isStorable(row) ? "storable" : "skipped",
    );
    return { events: storable.map(toImportedEvent), skipped };
  });
  return async () => {
    report.events.unchanged += summaries.length - changed.length;
    for await (const { events, skipped } of batches) {
      for (const { id } of skipped) reportSkipped(job, id);
      const added = events.filter(({ id }) => !existing.has(id));
      const updated = events.filter(({ id }) => existing.has(id));
      if (!report.dryRun && added.length > 0) await context.db.run(insertImportedEvents(added));
      if (!report.dryRun && updated.length > 0) {
        await context.db.run(updateImportedEndpointIds(updated));
        await context.db.run(purgeImportedEvents(updated));
      }
      report.events.added += added.length;
      report.events.updated += updated.length;
    }
  };
}

export function importEvents(job: ImportJob): AsyncGenerator<void> {
  const { context, source, layout, report } = job;
  const readPage = (last?: EventSummary): Promise<EventSummary[]> =>
    source.run(selectEventSummaries(layout, last?.id, PAGE_SIZE));
  return runPipeline(readPage, async (summaries) => {
    const writes: WritePage[] = [];
    const tenants = summaries.flatMap(({ tenant }) => (tenant === null || hasControlCharacter(tenant) ? [] : tenant));
    const getShardIndex = await locateTenants(context, tenants);
    const broadcasts = summaries.filter(({ tenant }) => tenant === null);
    for (const [shardIndex, shardJob] of listShardJobs(job).entries()) {
      const ownEvents = summaries.filter(({ tenant }) => getShardIndex(tenant ?? "") === shardIndex);
      if (ownEvents.length > 0) writes.push(await prepareEventPage(shardJob, ownEvents));
      // Every shard gets a copy of each broadcast, and the report counts only the first shard's.
      if (shardIndex > 0 && broadcasts.length > 0) {
        writes.push(await prepareEventPage({ ...shardJob, report: createEmptyReport(report.dryRun) }, broadcasts));
      }
    }
    return writes;
  });
}
