import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { SendResult } from "../../api/events.ts";
import { createDeduplicator } from "../../receiver/deduplicator.ts";
import { type Check, expectRollback, type Fixture, INVALID_TRANSACTION, ORDER, rollBack } from "./fixture.ts";

/** Runs many transactions, and calls `end` in each at a different `offset` from the start of its unawaited send. */
async function raceSendsWithTransactionEnd({ host, hooks }: Fixture, end: () => void): Promise<void> {
  // Some libraries advance in microtasks, and some in `process.nextTick` callbacks.
  for (const step of [() => Promise.resolve(), () => new Promise(process.nextTick)]) {
    for (let offset = -20; offset < 20; offset++) {
      const waitSteps = async (stepCount: number): Promise<void> => {
        for (let index = 0; index < stepCount; index++) await step();
      };
      let sending: Promise<unknown> | undefined;
      const transaction = host.transaction(async (tx) => {
        sending = waitSteps(-offset)
          .then(() => hooks.send(ORDER, { tx }))
          .catch((error) => assert.equal(error.code, INVALID_TRANSACTION.code, error));
        await waitSteps(offset).then(end);
      });
      await (end === rollBack ? expectRollback(transaction) : transaction);
      await sending;
    }
  }
}

export const ROLLBACK_RACE_CHECK: Check = {
  name: "a send that races with a rollback, as in a failed Promise.all, stores nothing",
  async run(fixture) {
    await raceSendsWithTransactionEnd(fixture, rollBack);
    await fixture.expectDelivered([]);
  },
};

export const ASYNCHRONOUS_CHECKS: readonly Check[] = [
  {
    name: "an invalid event leaves the transaction usable",
    async run({ host, hooks, expectDelivered }) {
      const sent: SendResult[] = [];
      await host.transaction(async (tx) => {
        await assert.rejects(hooks.send({ type: "a\0b", data: {} }, { tx }), { code: "EVENT_VALIDATION" });
        sent.push(await hooks.send(ORDER, { tx }));
      });
      await expectDelivered(sent);
    },
  },
  {
    name: "several sends may run concurrently in one transaction",
    async run({ host, hooks, expectDelivered }) {
      const keyed = { ...ORDER, idempotencyKey: "key" };
      const results: SendResult[] = [];
      await host.transaction(async (tx) => {
        const singleSends = [ORDER, keyed, ORDER, keyed].map((event) => hooks.send(event, { tx }));
        results.push(...(await Promise.all([...singleSends, hooks.sendMany([ORDER, ORDER], { tx })])).flat());
      });
      assert.equal(results[1]?.id, results[3]?.id);
      await expectDelivered(results.filter(({ reused }) => !reused));
    },
  },
  {
    name: "a send that is not awaited leaves no event that would never be delivered",
    async run(fixture) {
      await raceSendsWithTransactionEnd(fixture, () => {});
      await fixture.expectDelivered((await fixture.hooks.events.list({ limit: 100 })).items);
    },
  },
  {
    name: "a receiver's claim commits and rolls back with the transaction",
    async run({ host }) {
      const deduplicator = createDeduplicator();
      const id = randomUUID();
      const claims: boolean[] = [];
      const claim = async (tx: object): Promise<unknown> =>
        claims.push(await deduplicator.claim(id, { tx, scope: "a" }));
      await deduplicator.migrate(host.client);
      await expectRollback(host.transaction((tx) => claim(tx).then(rollBack)));
      await host.transaction(claim);
      await host.transaction(claim);
      assert.deepEqual(claims, [true, true, false]);
    },
  },
  {
    name: "endpoint changes commit and roll back with the transaction",
    async run({ host, hooks, receiver, expectDelivered }) {
      const sent: SendResult[] = [];
      const signUp = async (tx: object): Promise<void> => {
        const { id } = await hooks.endpoints.create({ tenantId: "acme", url: receiver.url, types: ["other"] }, { tx });
        await hooks.endpoints.update(id, { types: ["order.*"] }, { tx });
        sent[0] = await hooks.send({ ...ORDER, tenantId: "acme" }, { tx });
      };
      await expectRollback(host.transaction((tx) => signUp(tx).then(rollBack)));
      assert.deepEqual((await hooks.endpoints.list({ tenantId: "acme" })).items, []);
      await host.transaction(signUp);
      await expectDelivered(sent);
    },
  },
];
