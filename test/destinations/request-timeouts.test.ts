import { expect, onTestFinished, test, vi } from "vitest";
import { RequestTimeouts, type TimedRequest } from "../../src/destinations/request-timeouts.ts";

test.each([1, 20])("5,000 simultaneous timeouts are spread over 1 to 4 s when each tick takes %i ms", (tickMs) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setImmediate"] });
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => {
    clock.mockRestore();
    vi.useRealTimers();
  });
  const timeouts = new RequestTimeouts();
  const expiryTimes: number[] = [];
  for (let index = 0; index < 5_000; index++) {
    const expire = () => {
      expiryTimes.push(now);
      timeouts.delete(request);
    };
    const request: TimedRequest = { startedAt: 0, timeoutMs: 10_000, expire, abort: expire };
    timeouts.add(request);
  }
  for (now = 10_000; vi.getTimerCount() > 0; now += tickMs) {
    // One tick runs the timer, and then the immediate that the timer sets.
    vi.runOnlyPendingTimers();
    vi.runOnlyPendingTimers();
  }
  expect(expiryTimes).toHaveLength(5_000);
  expect(expiryTimes.at(-1)).toBeGreaterThan(11_000);
  expect(expiryTimes.at(-1)).toBeLessThan(14_000);
});
