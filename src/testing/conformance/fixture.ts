import assert from "node:assert/strict";
import type { EventInput, SendResult } from "../../api/events.ts";
import type { Hooklane } from "../../api/hooklane.ts";
import { createHooklane } from "../../hooklane.ts";
import { createReceiver, type TestReceiver } from "../receiver.ts";
import type { HostUnderTest, OpenHost } from "./driver.ts";

/** A migrated instance on the driver under test, with one endpoint whose URL is `receiver`. */
export interface Fixture {
  /** The open database driver under test: its client, its store and its transaction function. */
  readonly host: OpenHost;
  readonly hooks: Hooklane;
  readonly receiver: TestReceiver;
  /** Sends the events one after another in one transaction, and calls `beforeCommit` last. */
  publish(events: readonly EventInput[], beforeCommit?: (tx: object) => void): Promise<SendResult[]>;
  /** Drains, then checks that exactly these events have arrived, once each. */
  expectDelivered(sent: readonly { id: string }[]): Promise<void>;
}

export interface Check {
  readonly name: string;
  /** The pool size. Default 1, so that code which needs a second connection deadlocks and fails the check. */
  readonly connections?: number;
  run(fixture: Fixture): Promise<void>;
}

export const ORDER: EventInput = { type: "order.created", data: { id: 1 } };

export const INVALID_TRANSACTION = { code: "INVALID_TRANSACTION" };

const ROLLBACK_MESSAGE = "The conformance check rolled this transaction back.";

export function rollBack(): never {
  throw new Error(ROLLBACK_MESSAGE);
}

export function expectRollback(transaction: unknown): Promise<void> {
  return assert.rejects(Promise.resolve(transaction), { message: ROLLBACK_MESSAGE });
}

function createPublisher(host: OpenHost, hooks: Hooklane, synchronous: boolean): Fixture["publish"] {
  return async (events, beforeCommit) => {
    const results: SendResult[] = [];
    const sendAllSync = (tx: object): void => {
      for (const event of events) results.push(hooks.sendSync(event, { tx }));
      beforeCommit?.(tx);
    };
    const sendAllAsync = async (tx: object): Promise<void> => {
      for (const event of events) results.push(await hooks.send(event, { tx }));
      beforeCommit?.(tx);
    };
    await host.transaction(synchronous ? sendAllSync : sendAllAsync);
    return results;
  };
}

export async function withFixture(driver: HostUnderTest, connections: number, run: Check["run"]): Promise<void> {
  const host = await driver.open({ connections });
  const hooks = createHooklane({ store: host.store, network: { allowPrivate: true }, encryptionKeys: "plaintext" });
  const receiver = await createReceiver();
  try {
    await hooks.migrate();
    await hooks.endpoints.create({ url: receiver.url });
    await run({
      host,
      hooks,
      receiver,
      publish: createPublisher(host, hooks, driver.synchronous ?? false),
      async expectDelivered(sent) {
        await hooks.drain();
        assert.deepEqual(receiver.ids().toSorted(), sent.map(({ id }) => id).toSorted());
      },
    });
  } finally {
    await hooks.close();
    await Promise.all([receiver.close(), host.close()]);
  }
}
