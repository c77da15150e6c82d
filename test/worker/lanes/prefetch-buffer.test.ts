import * as fc from "fast-check";
import { expect, test } from "vitest";
import { QueueKind } from "../../../src/domain/queue-kind.ts";
import { PrefetchBuffer } from "../../../src/worker/lanes/prefetch-buffer.ts";
import { QueueModel } from "./queue-model.ts";

const OPERATIONS = ["insert", "insert", "insertTest", "fetch", "fetch", "fetch", "failFetch", "take", "take"];
const MORE_OPERATIONS = ["deliver", "reschedule", "acknowledge", "acknowledge", "retryManually", "rewind", "advance"];

test("under any interleaving each row is returned exactly once, and the low watermark is below every pending row", async () => {
  const steps = fc.array(fc.constantFrom(...OPERATIONS, ...MORE_OPERATIONS), { maxLength: 200, size: "max" });
  const property = fc.property(fc.integer({ min: 1, max: 4 }), steps, (pageSize, operationNames) => {
    const queue = new QueueModel();
    const buffer = new PrefetchBuffer(1, 0, () => {});
    const [taken, unacknowledged, finishedIds] = [[], [], []];
    let now = 1_000;
    let snapshot = null;
    const operations = {
      insert() {
        queue.insert(QueueKind.fifo);
        buffer.markRowsAdded();
      },
      insertTest() {
        queue.insert(QueueKind.test);
        buffer.reset();
      },
      fetch() {
        if (snapshot) buffer.finishFetch(snapshot);
        const isNeeded = !snapshot && buffer.getFetchUrgency("due", now, pageSize);
        snapshot = isNeeded ? queue.read(buffer.beginFetch("due", now, pageSize), pageSize) : null;
      },
      failFetch() {
        if (snapshot) buffer.failFetch();
        snapshot = null;
      },
      take() {
        const delivery = buffer.tests.shift() ?? buffer.ready.shift();
        if (!delivery) return;
        expect(queue.rows.get(delivery.id)).toMatchObject({ attempts: delivery.attempts, kind: delivery.kind });
        expect(delivery.dueAt).toBeLessThanOrEqual(now);
        expect(taken).not.toContain(delivery.id);
        taken.push(delivery.id);
      },
      deliver() {
        if (taken.length === 0) return;
        const id = taken.shift();
        queue.rows.delete(id);
        finishedIds.push(id);
        unacknowledged.push([{ id, orderingKey: null }, null]);
      },
      reschedule() {
        if (taken.length === 0) return;
        const id = taken.pop();
        const dueAt = now + (id % 3) * 10;
        queue.reschedule(id, dueAt);
        unacknowledged.push([{ id, orderingKey: null }, dueAt]);
      },
      acknowledge() {
        if (unacknowledged.length > 0) buffer.markRecorded(...unacknowledged.shift());
      },
      retryManually() {
        if (finishedIds.length === 0) return;
        queue.insert(QueueKind.fifo, { id: finishedIds.pop() });
        buffer.reset();
      },
      rewind: () => buffer.rewind(),
      advance: () => (now += 10),
    };
    for (const name of operationNames) {
      operations[name]();
      // A lane is saved for its next owner only once its results are acknowledged.
      const fifoIds = [...queue.rows.values()].filter(({ kind }) => kind === QueueKind.fifo).map(({ id }) => id);
      if (unacknowledged.length === 0) expect(buffer.lowWatermarkId).toBeLessThan(Math.min(...fifoIds));
    }
    for (let round = 0; round < 1_000 && queue.rows.size > 0; round++) {
      for (const name of ["advance", "fetch", "take", "deliver", "acknowledge"]) operations[name]();
    }
    expect([...queue.rows.keys()]).toEqual([]);
  });
  await fc.assert(property, { seed: 20270108, numRuns: 500 });
});
