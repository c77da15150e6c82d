const MAX_TIMER_DELAY_MS = 2 ** 31 - 1;

/** Returns the result of `operation`, or of `onTimeout` once `timeoutMs` has elapsed. `operation` is not cancelled. */
export async function withTimeout<Result>(
  operation: Promise<Result>,
  timeoutMs: number,
  onTimeout: () => Result,
): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.min(Math.max(0, timeoutMs), MAX_TIMER_DELAY_MS));
  });
  try {
    return await Promise.race([operation, timeout.then(onTimeout)]);
  } finally {
    clearTimeout(timer);
  }
}
