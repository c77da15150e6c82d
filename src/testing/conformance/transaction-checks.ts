import assert from "node:assert/strict";
import type { SendResult } from "../../api/events.ts";
import { type Check, expectRollback, INVALID_TRANSACTION, ORDER, rollBack } from "./fixture.ts";

const EDGE_CASE_DATA = [
  { zz: 1, a: 2 },
  "é 漢字 🎉",
  "a NUL \0, a lone surrogate \ud83d, and an escaped \\u0000",
  "placeholders: ? ?? \\? $1 $$ :name @p1 %s '; -- \"",
  "x".repeat(1_000_000),
];

const EDGE_CASE_BODIES = ['{"id":9007199254740993}', '{ "b": 1.10,\r\n\t"a": [1e3], "a": null }', '{"a":"\\ud83d"}'];

export const COMMON_CHECKS: readonly Check[] = [
  {
    name: "a commit delivers",
    run: async ({ publish, expectDelivered }) => expectDelivered(await publish([ORDER, ORDER])),
  },
  {
    name: "a rollback leaves nothing, not even the key",
    async run({ hooks, publish, expectDelivered }) {
      const event = { ...ORDER, idempotencyKey: "key" };
      await expectRollback(publish([event], rollBack));
      await expectDelivered([]);
      assert.deepEqual((await hooks.events.list()).items, []);
      assert.equal((await publish([event]))[0]?.reused, false);
    },
  },
  {
    name: "a duplicate key leaves the transaction usable",
    async run({ publish, expectDelivered }) {
      const [existing, added] = [
        { ...ORDER, idempotencyKey: "existing" },
        { ...ORDER, idempotencyKey: "added" },
      ];
      const earlier = await publish([existing]);
      const results = await publish([existing, added, added, ORDER]);
      assert.deepEqual(results[0], { id: earlier[0]?.id, reused: true });
      assert.deepEqual(results[2], { id: results[1]?.id, reused: true });
      await expectDelivered([...earlier, ...results.filter(({ reused }) => !reused)]);
    },
  },
  {
    name: "edge-case bodies arrive unchanged",
    async run({ receiver, publish, expectDelivered }) {
      const fromData = await publish(EDGE_CASE_DATA.map((data) => ({ type: "edge_case", data })));
      const fromBodies = await publish(EDGE_CASE_BODIES.map((body) => ({ type: "edge_case", body })));
      await expectDelivered([...fromData, ...fromBodies]);
      const getReceivedBody = ({ id }: SendResult): string =>
        receiver.requests.find((request) => request.id === id)?.body ?? "";
      assert.deepEqual(fromBodies.map(getReceivedBody), EDGE_CASE_BODIES);
      assert.deepEqual(
        fromData.map((sent) => JSON.stringify(JSON.parse(getReceivedBody(sent)).data)),
        EDGE_CASE_DATA.map((data) => JSON.stringify(data)),
      );
    },
  },
  {
    name: "text that looks like a date, a number or JSON stays text",
    async run({ hooks, publish }) {
      for (const text of ["2027-01-01T00:00:00.000Z", "007", '{"a": 1}', "null"]) {
        const [sent] = await publish([{ ...ORDER, correlationId: text }]);
        assert.equal((await hooks.events.get(sent?.id ?? ""))?.correlationId, text);
      }
    },
  },
  {
    name: "the root client is rejected as a transaction",
    async run({ host, hooks, expectDelivered }) {
      await assert.rejects(hooks.send(ORDER, { tx: host.client }), INVALID_TRANSACTION);
      await expectDelivered([]);
    },
  },
  {
    name: "a running worker delivers what commits, and closing leaves the client open",
    async run({ host, hooks, receiver, publish }) {
      await hooks.start();
      const sent: SendResult[] = [];
      for (let round = 0; round < 10; round++) {
        await expectRollback(publish([ORDER], rollBack));
        sent.push(...(await publish([ORDER])), await hooks.send(ORDER));
      }
      await receiver.waitFor(sent.length);
      await hooks.close();
      assert.deepEqual(receiver.ids().toSorted(), sent.map(({ id }) => id).toSorted());
      await host.transaction(() => {});
    },
  },
];

export const ENDED_TRANSACTION_CHECK: Check = {
  name: "a transaction that has ended is rejected",
  async run({ hooks, publish, expectDelivered }) {
    let endedTx: object | undefined;
    const captureTransaction = (tx: object): void => {
      endedTx = tx;
    };
    const sent = await publish([ORDER], captureTransaction);
    await assert.rejects(hooks.send(ORDER, { tx: endedTx }), INVALID_TRANSACTION);
    await expectRollback(
      publish([ORDER], (tx) => {
        captureTransaction(tx);
        rollBack();
      }),
    );
    await assert.rejects(hooks.send(ORDER, { tx: endedTx }), INVALID_TRANSACTION);
    await expectDelivered(sent);
  },
};

export const SYNCHRONOUS_CHECKS: readonly Check[] = [
  {
    name: "an async callback ends in an error, never in a separate commit",
    async run({ host, hooks, expectDelivered }) {
      for (const method of ["send", "sendSync"] as const) {
        let callbackResult: Promise<unknown> | undefined;
        const sendAfterAwait = async (tx: object): Promise<void> => {
          hooks.sendSync(ORDER, { tx });
          await Promise.resolve();
          await hooks[method](ORDER, { tx });
        };
        assert.throws(() =>
          host.transaction((tx) => {
            callbackResult = sendAfterAwait(tx);
            return callbackResult;
          }),
        );
        await assert.rejects(Promise.resolve(callbackResult), INVALID_TRANSACTION);
      }
      await expectDelivered([]);
    },
  },
];
