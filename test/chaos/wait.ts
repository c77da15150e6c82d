import { setTimeout as sleep } from "node:timers/promises";
import { getCurrentTime } from "./run-log.ts";

/** Returns whether `condition` became true within `timeoutMs`. */
export async function waitUntil(timeoutMs: number, condition: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = getCurrentTime() + timeoutMs;
  while (!(await condition())) {
    if (getCurrentTime() > deadline) return false;
    await sleep(100);
  }
  return true;
}
