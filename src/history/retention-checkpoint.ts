import type { Database } from "../store/database.ts";
import {
  type CheckpointName,
  type CheckpointRow,
  saveCheckpoint,
  selectCheckpoint,
} from "../store/queries/history/retention-checkpoints.ts";
import { PAGE_SIZE } from "./batches.ts";

const HOUR_MS = 3_600_000;

/** A row has the time of its statement, but is visible only once its transaction commits, at most this much later. */
export const LATE_COMMIT_MS = HOUR_MS;

/** The delay before deferred rows are scanned again is proportional to the number of pages that the last scan reread. */
const REVISIT_MS_PER_PAGE = 10_000;
const MAX_REVISIT_DELAY_MS = 24 * HOUR_MS;

/** Checkpoints are only an optimization: a row that one skips, for whatever reason, is found by the next full scan. */
const FULL_SCAN_INTERVAL_MS = 7 * 24 * HOUR_MS;

export interface ScanProgress {
  /** The position up to which this scan has read. */
  reached: number;
  /** The position of the first row that it deferred, or any earlier position. */
  firstDeferred: number;
  /** The number of rows in this scan that an earlier scan had already read. */
  rereadRowCount: number;
}

export interface RetentionScan {
  /** The database's time. */
  now: number;
  /** The position to start from. */
  start: number;
  /** Rows before this position have been read by an earlier scan. */
  previouslyReached: number;
  saveProgress(progress: ScanProgress): Promise<void>;
}

/** Whether the checkpoint was saved at a later time than `now`, which means that the clock has stepped back. */
function isAheadOfClock(name: CheckpointName, { now, completedUntil, fullScanAt }: CheckpointRow): boolean {
  return fullScanAt > now + FULL_SCAN_INTERVAL_MS || (name !== "revisions" && completedUntil > now - LATE_COMMIT_MS);
}

/** Reads a checkpoint and decides where to start. If `revisitsDeferred` is false, deferred rows wait for `revisitAt`. */
export async function beginScan(db: Database, name: CheckpointName, revisitsDeferred: boolean): Promise<RetentionScan> {
  const stored = (await db.run(selectCheckpoint(name)))[0] as CheckpointRow;
  const { now } = stored;
  const checkpoint =
    now >= stored.fullScanAt || isAheadOfClock(name, stored)
      ? { ...stored, completedUntil: 0, revisitAt: 0, fullScanAt: now + FULL_SCAN_INTERVAL_MS }
      : stored;
  const { completedUntil, scannedUntil, revisitAt } = checkpoint;
  const isRevisit = revisitsDeferred || now >= revisitAt || completedUntil >= scannedUntil;
  return {
    now,
    start: isRevisit ? completedUntil : scannedUntil,
    previouslyReached: scannedUntil,
    async saveProgress({ reached, firstDeferred, rereadRowCount }) {
      const delayMs = Math.min(Math.floor(rereadRowCount / PAGE_SIZE) * REVISIT_MS_PER_PAGE, MAX_REVISIT_DELAY_MS);
      const revisited = isRevisit && { completedUntil: Math.min(firstDeferred, reached), revisitAt: now + delayMs };
      await db.run(saveCheckpoint(name, { ...checkpoint, scannedUntil: reached, ...revisited }));
    },
  };
}
