import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CLOSED_BREAKER, updateBreaker } from "../../src/domain/breaker.ts";
import { FlowController } from "../../src/domain/flow-controller.ts";
import { computeRetryStep } from "../../src/domain/retry.ts";

const assertProperty = (property, numRuns = 300) => fc.assert(property, { seed: 20270102, numRuns });
const createInfiniteIterator = (arbitrary) => fc.iterator(arbitrary, { minLength: Number.POSITIVE_INFINITY });

test("a failing delivery gets exactly maxAttempts on-time attempts, each within 10% of its delay, with any number of early attempts", async () => {
  const policies = fc.record({
    delays: fc.array(fc.nat(1e8), { minLength: 1, maxLength: 5 }),
    maxAttempts: fc.integer({ min: 1, max: 12 }),
    jitter: fc.boolean(),
  });
  const attemptInputs = createInfiniteIterator(
    fc.tuple(fc.double({ min: 0, max: 1, noNaN: true }), fc.option(fc.nat(1e8)), fc.nat(2)),
  );
  await assertProperty(
    fc.property(policies, attemptInputs, (policy, stream) => {
      let [countedAttempts, onTimeCount] = [0, 0];
      for (const [random, retryAfterMs, earlyByMs] of stream.take(500)) {
        const step = computeRetryStep(
          policy,
          { responseClass: "retryable", countedAttempts, earlyByMs, retryAfterMs },
          random,
        );
        if (earlyByMs === 0) onTimeCount++;
        if (step.kind !== "retry") break;
        const delay = earlyByMs || policy.delays[Math.min(countedAttempts, policy.delays.length - 1)];
        const retryAfterFloorMs = Math.min(retryAfterMs ?? 0, 3_600_000);
        expect(step.afterMs).toBeGreaterThanOrEqual(Math.max(Math.floor(delay * 0.9), retryAfterFloorMs));
        expect(step.afterMs).toBeLessThanOrEqual(Math.max(Math.ceil(delay * 1.1), retryAfterFloorMs));
        countedAttempts = step.countedAttempts;
      }
      expect(onTimeCount).toBe(policy.maxAttempts);
    }),
  );
});

test("the breaker is open exactly when the latest attempts were all retryable failures", async () => {
  const responseClassLists = fc.array(fc.constantFrom("retryable", "retryable", "retryable", "accepted", "rejected"), {
    maxLength: 60,
  });
  await assertProperty(
    fc.property(fc.integer({ min: 1, max: 6 }), responseClassLists, (failures, responseClasses) => {
      let [breaker, consecutiveFailures] = [CLOSED_BREAKER, 0];
      for (const [now, responseClass] of responseClasses.entries()) {
        ({ breaker } = updateBreaker({ failures, cooldown: 300_000, disableAfter: false }, breaker, {
          responseClass,
          wasProbe: true,
          now,
        }));
        consecutiveFailures = responseClass === "retryable" ? consecutiveFailures + 1 : 0;
        expect(breaker.probeAt !== null && breaker.probeAt > now && breaker.probeAt <= now + 300_000).toBe(
          consecutiveFailures >= failures,
        );
      }
    }),
  );
});

test("the starts in any second never exceed the rate limit, with any timer delay", async () => {
  await assertProperty(
    fc.property(
      fc.integer({ min: 1, max: 200 }),
      fc.array(fc.nat(60), { minLength: 300, maxLength: 300 }),
      (rate, timerDelaysMs) => {
        const flowController = new FlowController(0);
        const starts: number[] = [];
        let now = 1_000;
        for (const timerDelayMs of timerDelaysMs) {
          if (now < flowController.nextRequestAt) now = flowController.nextRequestAt + timerDelayMs;
          starts.push(now);
          flowController.recordStart(now, rate);
        }
        expect(Math.min(...starts.slice(rate).map((at, n) => at - starts[n]))).toBeGreaterThan(999.99);
      },
    ),
  );
});
