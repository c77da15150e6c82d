import { constants } from "node:os";

/** Under npx, one Ctrl-C is delivered twice: by the terminal, and forwarded by npm. */
const DUPLICATE_SIGNAL_WINDOW_MS = 1_000;

/** Aborts on the first signal, with its exit code (128 + number) as the reason. A later signal exits the process. */
export function createStopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      const exitCode = 128 + constants.signals[name];
      firstAt ??= performance.now();
      if (performance.now() - firstAt > DUPLICATE_SIGNAL_WINDOW_MS) process.exit(exitCode);
      controller.abort(exitCode);
    });
  }
  return controller.signal;
}

export function waitForAbort(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve());
  });
}
