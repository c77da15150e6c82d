import { toJson } from "./text.ts";

const closing = new AbortController();

/** Aborts when the reader of standard output closes it, as `| head` does. */
export const outputClosed: AbortSignal = closing.signal;

/** EPIPE stops the output but not the command. Any other write error sets exit code 1. */
export function watchOutput(): void {
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && !outputClosed.aborted) {
      printError(`error: Cannot write the output (${error.message}).`);
      process.exitCode = 1;
    }
    closing.abort();
  });
}

/** User-supplied text must have passed through `escapeControlCharacters` or `toJson`. */
export function write(text: string): void {
  if (!outputClosed.aborted) process.stdout.write(text);
}

export function print(line: string): void {
  write(`${line}\n`);
}

/** Writes to standard error. Also used for status messages that are not part of the result. */
export function printError(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function printResult<Result>(
  { json }: { json?: boolean },
  result: Result,
  formatText: (result: Result) => string,
): void {
  print(json ? toJson(result) : formatText(result));
}

/** Waits until output is flushed, so that it neither accumulates in memory nor is truncated by `process.exit`. */
export async function flushOutput(): Promise<void> {
  const streams = outputClosed.aborted ? [process.stderr] : [process.stdout, process.stderr];
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write("", resolve))));
}
