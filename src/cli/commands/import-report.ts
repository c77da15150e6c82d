import type { ImportCounts } from "../../api/importing.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { EXIT } from "../errors.ts";
import type { GlobalFlags } from "../flags.ts";
import { createStopSignal } from "../signals.ts";
import { printResult } from "../terminal/output.ts";
import { Progress } from "../terminal/progress.ts";
import { formatTable } from "../terminal/table.ts";

interface BaseReport {
  complete: boolean;
  problems: { kind: string; message: string }[];
}

interface ImportCommand<Report extends BaseReport> {
  /** The members of the report that are `ImportCounts`. */
  kinds: readonly (keyof Report & string)[];
  run(controls: { signal: AbortSignal; onProgress(report: BaseReport): void }): Promise<Report>;
  getProblemIds(problem: Report["problems"][number]): (string | null)[];
  summarize(report: Report): string;
}

function getCounts(report: BaseReport, kind: string): ImportCounts {
  return Reflect.get(report, kind);
}

function getTotalCount({ added, updated, unchanged, skipped }: ImportCounts): number {
  return added + updated + unchanged + skipped;
}

function formatReport<Report extends BaseReport>(
  command: ImportCommand<Report>,
  report: Report,
  interrupted: boolean,
): string {
  const counts = formatTable<string>(
    {
      "": (kind) => kind,
      ADDED: (kind) => getCounts(report, kind).added,
      UPDATED: (kind) => getCounts(report, kind).updated,
      UNCHANGED: (kind) => getCounts(report, kind).unchanged,
      SKIPPED: (kind) => getCounts(report, kind).skipped,
    },
    command.kinds,
  );
  const lines = report.problems.map((problem) => {
    const label = [problem.kind, ...command.getProblemIds(problem)].filter(Boolean).join(" ");
    return escapeControlCharacters(`${label}: ${problem.message}`);
  });
  lines.push(command.summarize(report));
  if (interrupted) lines.push("Interrupted: run the command again to continue.");
  return `${counts}\n\n${lines.join("\n")}`;
}

/** Runs an importer with progress and a stop signal, prints its report, and sets the exit code. */
export async function runImportCommand<Report extends BaseReport>(
  flags: GlobalFlags,
  command: ImportCommand<Report>,
): Promise<void> {
  const signal = createStopSignal();
  const progress = new Progress(flags);
  const onProgress = (partialReport: BaseReport): void =>
    progress.update(
      command.kinds.map((kind) => `${kind}: ${getTotalCount(getCounts(partialReport, kind))}`).join(", "),
    );
  const report = await command.run({ signal, onProgress }).finally(() => progress.clear());
  printResult(flags, report, () => formatReport(command, report, signal.aborted));
  if (!report.complete) process.exitCode = signal.reason ?? EXIT.failed;
}
