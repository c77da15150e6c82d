import { printError } from "./output.ts";

const REDRAW_MS = 100;
const BAR_WIDTH = 24;

/** A progress line on standard error. It is drawn only on a terminal. */
export class Progress {
  readonly #isEnabled: boolean;
  #drawnAt = -Infinity;

  constructor({ json }: { json?: boolean }) {
    this.#isEnabled = process.stderr.isTTY && !json && process.env.TERM !== "dumb";
  }

  /** `fraction` is between 0 and 1, or undefined if the total is unknown. */
  update(text: string, fraction?: number): void {
    if (!this.#isEnabled || performance.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = performance.now();
    const line = fraction === undefined ? text : `${formatBar(Math.min(fraction, 1))} ${text}`;
    this.clear();
    // A line that wraps could not be cleared.
    process.stderr.write(line.slice(0, (process.stderr.columns || 80) - 1));
  }

  /** Prints a permanent line above the progress line. */
  printLine(line: string): void {
    this.clear();
    printError(line);
  }

  clear(): void {
    if (!this.#isEnabled) return;
    process.stderr.cursorTo(0);
    process.stderr.clearLine(0);
  }
}

function formatBar(fraction: number): string {
  const filled = "█".repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
  return `${filled} ${String(Math.floor(fraction * 100)).padStart(3)}%`;
}
