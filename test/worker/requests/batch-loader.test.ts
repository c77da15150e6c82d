import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { HooklaneError } from "../../../src/api/errors.ts";
import { BatchLoader } from "../../../src/worker/requests/batch-loader.ts";

const LIMITS = { maxBatchSize: 8, maxBatchBytes: 100, maxConcurrentBatches: 1 };

test("batches stay within their limits, tenants alternate, and only invalid inputs are rejected", async () => {
  const input = fc.record({ tenant: fc.nat(3), bytes: fc.nat(120), isInvalid: fc.nat(9).map((value) => value === 0) });
  const property = fc.asyncProperty(fc.array(input, { maxLength: 60, size: "max" }), async (generated) => {
    const inputs = generated.map((fields, index) => ({ ...fields, index }));
    const batches: (typeof inputs)[] = [];
    const loader = new BatchLoader({
      ...LIMITS,
      async runBatch(batch: typeof inputs) {
        batches.push(batch);
        if (batch.some(({ isInvalid }) => isInvalid)) throw new Error("invalid row");
        return batch.map(({ index }) => index);
      },
    });
    const outputs = await Promise.all(inputs.map((item) => loader.load(item, item).catch(() => "rejected")));

    expect(outputs).toEqual(inputs.map(({ isInvalid, index }) => (isInvalid ? "rejected" : index)));
    for (const batch of batches.filter(({ length }) => length > 1)) {
      expect(batch.length).toBeLessThanOrEqual(LIMITS.maxBatchSize);
      expect(batch.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(LIMITS.maxBatchBytes);
    }
    // No tenant's input n + 1 starts before another tenant's input n.
    const getRank = ({ tenant, index }) =>
      inputs.filter((other) => other.tenant === tenant && other.index < index).length;
    const ranks = [...new Set(batches.flat())].map(getRank);
    expect(ranks).toEqual(ranks.toSorted((a, b) => a - b));
  });
  await fc.assert(property, { seed: 6, numRuns: 100 });
});

test("queued inputs with the same tenant and key are read once", async () => {
  const runBatch = vi.fn(async (inputs: readonly string[]) => [...inputs]);
  const loader = new BatchLoader({ ...LIMITS, runBatch });
  const load = () => loader.load("body", { tenant: "a", bytes: 100, key: 1 });
  expect(await Promise.all([load(), load(), load()])).toEqual(["body", "body", "body"]);
  await load();
  expect(runBatch.mock.calls).toEqual([[["body"]], [["body"]]]);
});

test("a batch is not bisected if the database is unavailable", async () => {
  const runBatch = vi.fn().mockRejectedValue(new HooklaneError("DATABASE_UNAVAILABLE", "The database is down."));
  const loader = new BatchLoader({ ...LIMITS, runBatch });
  const results = await Promise.allSettled([1, 2, 3].map((id) => loader.load(id, { tenant: "a", bytes: 1 })));
  expect(results.map(({ status }) => status)).toEqual(Array(3).fill("rejected"));
  expect(runBatch).toHaveBeenCalledTimes(1);
});
