import type { ImportOptions, ImportProblem, ImportReport } from "../api/importing.ts";
import type { Context } from "../runtime/context.ts";
import type { Database } from "../store/database.ts";
import type { ImportHistory } from "../store/queries/importing/deliveries.ts";
import type { SourceLayout } from "../store/queries/importing/nestarc.ts";
import { createZeroCounts } from "./run-batches.ts";

/** The approximate maximum size of one page's rows that are in memory at once. */
export const MAX_BATCH_BYTES = 8 * 1024 * 1024;

export interface ImportTarget {
  readonly context: Context;
  /** Read before this import wrote anything. */
  readonly importHistory: ImportHistory;
}

/** The state shared by the stages of one import. */
export interface ImportJob extends ImportTarget {
  readonly shards: readonly ImportTarget[];
  /** The shard of each source endpoint that is not in the first one. */
  readonly endpointShards: Map<string, number>;
  readonly source: Database;
  readonly layout: SourceLayout;
  readonly vault: ImportOptions["vault"];
  readonly report: ImportReport;
  /** The ids of endpoints and events that could not be imported. */
  readonly skipped: Set<string>;
}

export function createEmptyReport(dryRun: boolean): ImportReport {
  const counts = {
    endpoints: createZeroCounts(),
    events: createZeroCounts(),
    deliveries: createZeroCounts(),
    attempts: 0,
    pending: 0,
  };
  return { dryRun, complete: false, ...counts, problems: [] };
}

export function addProblem(
  { report }: ImportJob,
  problem: Partial<ImportProblem> & Pick<ImportProblem, "kind" | "message">,
): void {
  report.problems.push({ endpointId: null, eventId: null, ...problem });
}

/** Yields every page of a keyset-paginated query. `readPage` receives the last row of the previous page. */
export async function* paginate<Row>(readPage: (last: Row | undefined) => Promise<Row[]>): AsyncGenerator<Row[]> {
  for (let rows = await readPage(undefined); rows.length > 0; rows = await readPage(rows.at(-1))) yield rows;
}
