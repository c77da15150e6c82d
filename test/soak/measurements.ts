import type pg from "pg";
import type { Measurement } from "./growth.ts";
import type { Ledger } from "./ledger.ts";
import type { ProcessUsage } from "./process-usage.ts";

const MIB = 1024 * 1024;
/** Smaller tables are compared, but not printed. */
const MIN_PRINTED_TABLE_MIB = 0.5;

const TOLERANCES = {
  rssMib: { ratio: 1.1, margin: 10 },
  heapMib: { ratio: 1.05, margin: 2 },
  descriptors: { ratio: 1.1, margin: 10 },
  // Retention and autovacuum each run once a minute, so a sample depends on its phase relative to both.
  tableMib: { ratio: 1.2, margin: 1 },
  tableRows: { ratio: 1.3, margin: 200 },
  p50Ms: { ratio: 1.5, margin: 5 },
  p99Ms: { ratio: 2, margin: 50 },
};

const SELECT_TABLE_SIZES = `select schemaname, relname, pg_total_relation_size(relid)::float8 as bytes
  from pg_stat_user_tables order by bytes desc`;

export interface Report {
  measurements: Measurement[];
  text: string;
}

export function reportUsage(processName: string, { rssBytes, heapBytes, descriptorCount }: ProcessUsage): Report {
  const [rssMib, heapMib] = [rssBytes / MIB, heapBytes / MIB];
  return {
    measurements: [
      { name: `${processName} RSS (MiB)`, value: rssMib, tolerance: TOLERANCES.rssMib },
      { name: `${processName} heap (MiB)`, value: heapMib, tolerance: TOLERANCES.heapMib },
      { name: `${processName} descriptors`, value: descriptorCount, tolerance: TOLERANCES.descriptors },
    ],
    text: `${processName}: RSS ${rssMib.toFixed(0)} MiB, heap ${heapMib.toFixed(1)} MiB, ${descriptorCount} descriptors`,
  };
}

export function reportLatency({ p50Ms, p99Ms }: ReturnType<Ledger["takeLatency"]>): Report {
  return {
    measurements: [
      { name: "p50 latency (ms)", value: p50Ms, tolerance: TOLERANCES.p50Ms },
      { name: "p99 latency (ms)", value: p99Ms, tolerance: TOLERANCES.p99Ms },
    ],
    text: `latency: p50 ${p50Ms.toFixed(1)} ms, p99 ${p99Ms.toFixed(1)} ms`,
  };
}

/** Sizes include the indexes. */
export async function reportTables(pool: pg.Pool): Promise<Report> {
  const measurements: Measurement[] = [];
  const descriptions: string[] = [];
  for (const { schemaname, relname, bytes } of (await pool.query(SELECT_TABLE_SIZES)).rows) {
    const [{ count }] = (await pool.query(`select count(*)::integer from ${schemaname}.${relname}`)).rows;
    const mib = bytes / MIB;
    measurements.push(
      { name: `${relname} size (MiB)`, value: mib, tolerance: TOLERANCES.tableMib },
      { name: `${relname} rows`, value: count, tolerance: TOLERANCES.tableRows },
    );
    if (mib >= MIN_PRINTED_TABLE_MIB) descriptions.push(`${relname} ${mib.toFixed(1)} MiB (${count} rows)`);
  }
  return { measurements, text: `tables: ${descriptions.join(", ")}` };
}
