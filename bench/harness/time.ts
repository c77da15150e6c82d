import { setTimeout as sleep } from "node:timers/promises";

const WAIT_TIMEOUT_MS = 120_000;

/** Returns milliseconds on the system's monotonic clock, which all processes share. */
export function getMonotonicTime(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

export function computeRate(count: number, from: number, to: number): number {
  return (count * 1000) / (to - from);
}

/** Returns the milliseconds that `work` took. */
export async function measureDuration(work: () => Promise<unknown>): Promise<number> {
  const start = getMonotonicTime();
  await work();
  return getMonotonicTime() - start;
}

export async function waitUntil(description: string, condition: () => Promise<boolean>): Promise<void> {
  const deadline = getMonotonicTime() + WAIT_TIMEOUT_MS;
  while (!(await condition())) {
    if (getMonotonicTime() > deadline)
      throw new Error(`Timed out after ${WAIT_TIMEOUT_MS} ms while waiting until ${description}.`);
    await sleep(50);
  }
}
