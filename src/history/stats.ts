import type * as z from "zod/mini";
import type { Stats, Totals } from "../api/endpoints.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Database } from "../store/database.ts";
import type { EndpointScope } from "../store/queries/history/delivery-search.ts";
import { type BucketRow, selectBuckets } from "../store/queries/history/stats.ts";
import { STATS_PERIOD_MS } from "../store/queries/history/stats-counters.ts";
import type { endpointStatsQuery } from "./input.ts";
import { readNow } from "./lookups.ts";

type ParsedStatsQuery = z.output<typeof endpointStatsQuery>;

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

const DEFAULT_RANGE_MS = { hour: DAY_MS, day: 30 * DAY_MS } as const;

const MAX_BUCKETS = 10_000;

function toTotals(rows: readonly BucketRow[], since: number, until: number): Totals {
  const sum = (field: keyof BucketRow): number => rows.reduce((total, row) => total + row[field], 0);
  const attempts = sum("attempts");
  const range = { since: new Date(since), until: new Date(until) };
  const counts = { ...range, attempts, delivered: sum("delivered"), failed: sum("failed") };
  if (attempts === 0) return { ...counts, successRate: null, averageLatencyMs: null, maxLatencyMs: null };
  return {
    ...counts,
    successRate: sum("acceptedAttempts") / attempts,
    averageLatencyMs: Math.round(sum("latencySum") / attempts),
    maxLatencyMs: rows.reduce((max, { latencyMax }) => Math.max(max, latencyMax), 0),
  };
}

/** Returns the start of every hour or day of `timeZone` that overlaps `[since, until)`. Their lengths vary with DST. */
function listBucketStarts(since: number, until: number, { interval, timeZone }: ParsedStatsQuery): number[] {
  if (until - since > MAX_BUCKETS * (interval === "day" ? DAY_MS : HOUR_MS)) {
    throw new HooklaneError(
      "LIMIT_EXCEEDED",
      `The range from since to until covers more than ${MAX_BUCKETS} ${interval}s. Pass a later "since" or a longer interval.`,
    );
  }
  const truncate = (time: Temporal.ZonedDateTime): Temporal.ZonedDateTime =>
    interval === "day"
      ? time.startOfDay()
      : time.subtract({ minutes: time.minute, seconds: time.second, milliseconds: time.millisecond });
  const starts: number[] = [];
  let start = truncate(Temporal.Instant.fromEpochMilliseconds(since).toZonedDateTimeISO(timeZone));
  while (start.epochMilliseconds < until) {
    // Rounding affects only UTC offsets that were in use before 1980.
    starts.push(Math.floor(start.epochMilliseconds / STATS_PERIOD_MS) * STATS_PERIOD_MS);
    start = truncate(start.add(interval === "day" ? { days: 1 } : { hours: 1 }));
  }
  return starts;
}

/** Returns the totals of the deliveries created in exactly the range of `query`, over all of `databases`. */
export async function readStats(
  databases: readonly Database[],
  endpointScope: EndpointScope,
  query: ParsedStatsQuery,
): Promise<Stats> {
  const until = query.until ?? (await readNow(databases[0] as Database)) + 1;
  const since = query.since ?? until - DEFAULT_RANGE_MS[query.interval];
  const starts = since < until ? listBucketStarts(since, until, query) : [];
  const [origin] = starts;
  if (origin === undefined) return { ...toTotals([], since, until), buckets: [] };

  // The database groups by the longest fixed width that never crosses the start of a bucket.
  const isAligned = (width: number): boolean => starts.every((start) => (start - origin) % width === 0);
  const widthMs = [DAY_MS, HOUR_MS].find(isAligned) ?? STATS_PERIOD_MS;
  const bucketQuery = selectBuckets(endpointScope, { since, until, origin, widthMs });
  const rows = (await Promise.all(databases.map((db) => db.run(bucketQuery)))).flat();
  const remainingRows = rows.toSorted((left, right) => left.start - right.start);
  const buckets = starts.toReversed().map((start, index) => {
    const bucketRows = remainingRows.splice(remainingRows.findLastIndex((row) => row.start < start) + 1);
    const end = starts[starts.length - index] ?? until;
    return { start: new Date(start), ...toTotals(bucketRows, Math.max(start, since), end) };
  });
  return { ...toTotals(rows, since, until), buckets: buckets.reverse() };
}
