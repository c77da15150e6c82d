import { statSync } from "node:fs";
import { setImmediate as nextTick } from "node:timers/promises";
import type { Hooklane } from "../../api/hooklane.ts";
import { Publisher } from "../../publish/publisher.ts";
import { getContext } from "../../runtime/context.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { EXIT, summarizeError } from "../errors.ts";
import { createStopSignal } from "../signals.ts";
import { flushOutput, printResult } from "../terminal/output.ts";
import { Progress } from "../terminal/progress.ts";
import { formatCount, toJson } from "../terminal/text.ts";
import { readChunks } from "../values.ts";
import { type Batch, type Defaults, readValidatedBatches } from "./validated-batches.ts";

export interface FileFlags {
  tenant?: string;
  fromLine?: number;
  dryRun?: boolean;
  json?: boolean;
}

interface Summary {
  /** The number of events stored, or in a dry run the number of valid events. */
  sent: number;
  reused: number;
  bad: number;
  /** Every line up to and including this one has been processed. */
  lastLine: number;
  complete: boolean;
  dryRun: boolean;
}

/** Stores the valid lines in order, one batch at a time, and reports each invalid line. */
export async function sendFile(hooks: Hooklane, path: string, defaults: Defaults, flags: FileFlags): Promise<void> {
  const context = getContext(hooks);
  const publisher = new Publisher(context);
  const { fromLine = 1, dryRun = false } = flags;
  const stop = createStopSignal();
  const progress = new Progress(flags);
  const totalBytes = path === "-" ? undefined : statSync(path, { throwIfNoEntry: false })?.size;
  const summary: Summary = { sent: 0, reused: 0, bad: 0, lastLine: fromLine - 1, complete: false, dryRun };

  async function sendBatch({ events, lineErrors, lastLine, bytesRead }: Batch): Promise<void> {
    for (const { line, cause } of lineErrors) {
      const error = summarizeError(cause);
      summary.bad++;
      progress.printLine(
        flags.json ? toJson({ line, error }) : `line ${line}: ${escapeControlCharacters(error.message)}`,
      );
    }
    const reused = dryRun ? 0 : (await publisher.store(events)).filter((result) => result.reused).length;
    summary.sent += events.length - reused;
    summary.reused += reused;
    summary.lastLine = lastLine;
    await flushOutput();
    progress.update(formatCounts(summary), totalBytes ? bytesRead / totalBytes : undefined);
  }

  try {
    const batches = readValidatedBatches(readChunks(path, stop), { defaults, scope: flags.tenant, fromLine }, context);
    // After a signal, the remaining input may end in a partial line, so it is not stored.
    for (let read = await batches.next(); !read.done && !stop.aborted;) {
      const sending = sendBatch(read.value);
      // After one tick the statement has been sent, so the database works while the next batch is validated.
      const reading = nextTick().then(() => batches.next());
      reading.catch(() => {});
      await sending;
      read = await reading;
    }
    summary.complete = !stop.aborted;
  } finally {
    progress.clear();
    if (summary.complete || stop.aborted || summary.lastLine >= fromLine) printResult(flags, summary, formatSummary);
  }
  if (stop.aborted) process.exitCode = stop.reason;
  else if (summary.bad > 0) process.exitCode = EXIT.failed;
}

function formatCounts({ sent, reused, bad, dryRun }: Summary): string {
  const counts = [`${formatCount(sent, "event")} ${dryRun ? "valid" : "published"}`];
  if (reused > 0) counts.push(`${formatCount(reused, "repeated key")}`);
  if (bad > 0) counts.push(formatCount(bad, "bad line"));
  return counts.join(", ");
}

function formatSummary(summary: Summary): string {
  if (summary.dryRun) return `${formatCounts(summary)}. Nothing was stored.`;
  const rest = summary.complete ? "" : ` Stopped early: continue with --from-line ${summary.lastLine + 1}.`;
  return `${formatCounts(summary)}.${rest}`;
}
