import * as z from "zod/mini";
import type { ImportCounts } from "../api/importing.ts";
import { callable } from "../validation/fields.ts";

/** The options that every importer has. */
export const runOptionFields = {
  dryRun: z._default(z.boolean(), false),
  onProgress: z.optional(callable<(report: object) => void>()),
  signal: z.optional(z.custom<AbortSignal>((value) => value instanceof AbortSignal, "must be an AbortSignal")),
};

export function createZeroCounts(): ImportCounts {
  return { added: 0, updated: 0, unchanged: 0, skipped: 0 };
}

/** Runs `batches`, which updates `report` and yields after each batch. `counts` are the counts within `report`. */
export async function runBatches<Report extends { complete: boolean }>(
  batches: AsyncIterable<void>,
  report: Report,
  counts: readonly ImportCounts[],
  { onProgress, signal }: { onProgress?(report: NoInfer<Report>): void; signal?: AbortSignal },
): Promise<Report> {
  for await (const _batch of batches) {
    onProgress?.(structuredClone(report));
    if (signal?.aborted) return report;
  }
  return { ...report, complete: counts.every(({ skipped }) => skipped === 0) };
}
