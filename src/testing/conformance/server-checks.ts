import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import type { SendResult } from "../../api/events.ts";
import type { Statement } from "../../store/bridges/bridge.ts";
import { resolveTransactionBridge } from "../../store/bridges/resolve.ts";
import type { OpenHost } from "./driver.ts";
import { type Check, expectRollback, ORDER, rollBack } from "./fixture.ts";

/** Returns the errors that `statement` raises on the client and in a transaction. */
export function collectErrors(host: OpenHost, statement: Statement): Promise<unknown[]> {
  const { store } = host;
  const onClient = store.execute(function* () {
    yield statement;
  }, true);
  const inTransaction = host.transaction(async (tx) => resolveTransactionBridge(tx, store).run(tx, statement));
  return Promise.all(
    [onClient, Promise.resolve(inTransaction)].map((outcome) =>
      outcome.then(
        () => assert.fail("The statement should have failed."),
        (error) => error,
      ),
    ),
  );
}

/** For the databases that have concurrent transactions. */
export const SERVER_CHECKS: readonly Check[] = [
  {
    name: "two transactions with one key store one event, and neither is aborted",
    connections: 2,
    async run({ host, hooks, expectDelivered }) {
      const keyed = { ...ORDER, idempotencyKey: "key" };
      const results: SendResult[] = [];
      // Some libraries would nest a transaction that is begun from inside another.
      const runOutsideTransaction = AsyncLocalStorage.snapshot();
      let second: Promise<unknown> | undefined;
      await host.transaction(async (first) => {
        results.push(await hooks.send(keyed, { tx: first }));
        await new Promise<void>((resolve, reject) => {
          const sendDuplicate = async (tx: object): Promise<void> => {
            const duplicate = hooks.send(keyed, { tx });
            resolve();
            results.push(await duplicate, await hooks.send(ORDER, { tx }));
          };
          second = runOutsideTransaction(async () => host.transaction(sendDuplicate));
          second.catch(reject);
        });
      });
      await second;
      assert.deepEqual(results[1], { id: results[0]?.id, reused: true });
      await expectDelivered(results.filter(({ reused }) => !reused));
    },
  },
  {
    name: "a send without tx does not join the transaction around it",
    connections: 2,
    async run({ host, hooks, expectDelivered }) {
      const sent: SendResult[] = [];
      await expectRollback(
        host.transaction(async () => {
          sent.push(await hooks.send(ORDER));
          rollBack();
        }),
      );
      await expectDelivered(sent);
    },
  },
];
