import type { Command } from "commander";
import type { ReasonOption } from "../../api/common.ts";
import type { RecoverProgress } from "../../api/endpoints.ts";
import { createReasonFlag, type Flags, parseNonEmpty, withRangeFlags } from "../flags.ts";
import { createStopSignal } from "../signals.ts";
import { printResult } from "../terminal/output.ts";
import { Progress } from "../terminal/progress.ts";
import { formatCount } from "../terminal/text.ts";
import { parseTimeRange, type RangeFlags } from "../values.ts";
import { createHooksAction } from "../with-hooks.ts";

function formatCounts({ scanned, missing, queued, purged }: RecoverProgress, dryRun: boolean): string {
  const counts = [`${formatCount(scanned, "event")} scanned`, `${missing} missing`];
  if (!dryRun) counts.push(`${queued} queued`);
  if (purged > 0) counts.push(`${purged} without a body`);
  return counts.join(", ");
}

export function addRecover(program: Command): void {
  const command = program
    .command("recover")
    .description("queue the events that an endpoint missed")
    .argument("<endpoint>", "the endpoint's id", parseNonEmpty);
  withRangeFlags(command)
    .option("--dry-run", "count without queueing")
    .addOption(createReasonFlag())
    .action(
      createHooksAction(async (hooks, flags: Flags<RangeFlags & ReasonOption & { dryRun?: boolean }>, id: string) => {
        const { dryRun = false, reason } = flags;
        const signal = createStopSignal();
        const progress = new Progress(flags);
        const onProgress = (counts: RecoverProgress): void => progress.update(formatCounts(counts, dryRun));
        const counts = await hooks.endpoints
          .recover(id, { ...parseTimeRange(flags), dryRun, reason, signal, onProgress })
          .finally(() => progress.clear());
        const notes = [
          dryRun && " Nothing was queued.",
          signal.aborted && " Interrupted: run the command again to continue.",
        ];
        printResult(
          flags,
          { ...counts, complete: !signal.aborted },
          () => `${formatCounts(counts, dryRun)}.${notes.filter(Boolean).join("")}`,
        );
        if (signal.aborted) process.exitCode = signal.reason;
      }),
    );
}
