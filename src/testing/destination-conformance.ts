import assert from "node:assert/strict";
import type { LookupFunction } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Delivery } from "../api/deliveries.ts";
import { createVerifier } from "../receiver/index.ts";
import {
  type DestinationFixture,
  type DestinationUnderTest,
  withDestinationFixture,
} from "./conformance/destination-fixture.ts";
import type { ConformanceCheck } from "./conformance.ts";

export type { ConsumedMessage, DestinationUnderTest, OpenQueue } from "./conformance/destination-fixture.ts";

const POLL_INTERVAL_MS = 10;
const MAX_POLL_COUNT = 3_000;

const resolveToLoopback: LookupFunction = (_host, { all }, callback) =>
  all ? callback(null, [{ address: "127.0.0.1", family: 4 }]) : callback(null, "127.0.0.1", 4);

function getSecretValues({ destination, queue, proxy }: DestinationFixture): string[] {
  const { values } = destination.parseSettings(queue.getValues("127.0.0.1", proxy.port));
  return destination.fields.flatMap(({ name, kind }) => (kind === "secret" && values[name]) || []);
}

async function consumeIds({ queue }: DestinationFixture): Promise<(string | undefined)[]> {
  return (await queue.consume()).map(({ headers }) => headers["webhook-id"]);
}

function assertAwaitsRetry({ status, lastAttempt }: Delivery): void {
  assert.equal(status, "pending");
  assert.notEqual(lastAttempt?.failureKind ?? null, null);
}

/** Waits on the started worker, which keeps its connection between messages. */
async function waitForAttempts({ hooks }: DestinationFixture, eventId: string, count: number): Promise<Delivery> {
  for (let pollCount = 0; pollCount < MAX_POLL_COUNT; pollCount++) {
    const [delivery] = (await hooks.deliveries.list({ eventId })).items;
    if (delivery && delivery.attempts >= count) return delivery;
    await sleep(POLL_INTERVAL_MS);
  }
  return assert.fail(`Event ${eventId} did not have ${count} attempts.`);
}

/** Injects the fault into a connection that has already delivered a message. */
async function checkRecovery(fixture: DestinationFixture, mode: "hang" | "reset"): Promise<void> {
  const { hooks, proxy, clock } = fixture;
  const endpoint = await fixture.createEndpoint({ retry: { delays: ["1h"] } });
  await hooks.start();
  const first = await hooks.send({ type: "order.created", data: 1 });
  assert.equal((await waitForAttempts(fixture, first.id, 1)).status, "delivered");
  proxy.mode = mode;
  const closed = proxy.waitForClose();
  await hooks.endpoints.update(endpoint.id, { timeout: 200 });
  await hooks.drain();
  const second = await hooks.send({ type: "order.created", data: 2 });
  assertAwaitsRetry(await waitForAttempts(fixture, second.id, 1));
  await closed;
  proxy.mode = "forward";
  await hooks.endpoints.update(endpoint.id, { timeout: null });
  await hooks.drain();
  await clock.advance("2h");
  assert.equal((await waitForAttempts(fixture, second.id, 2)).status, "delivered");
  assert.deepEqual(new Set(await consumeIds(fixture)), new Set([first.id, second.id]));
}

const CHECKS: Readonly<Record<string, (fixture: DestinationFixture) => Promise<void>>> = {
  async "parsing the normalized values returns the same settings"({ destination, queue }) {
    const parsed = destination.parseSettings(queue.getValues("localhost", queue.port));
    assert.deepEqual(parsed.server, { host: "localhost", port: queue.port, usesTls: false });
    assert.deepEqual(destination.parseSettings(parsed.values), parsed);
  },

  async "a message has the signed bytes and the signature headers"(fixture) {
    const { secret } = await fixture.createEndpoint();
    const data = { text: 'é "\\ € 漢 \u0000 <&>', padding: "x".repeat(100_000) };
    const delivery = await fixture.deliver(data);
    assert.equal(delivery.status, "delivered");
    const [message, ...others] = await fixture.queue.consume();
    assert.ok(message && others.length === 0, "Expected exactly one message.");
    const received = await createVerifier({ secrets: [secret] }).verify(message.body, message.headers);
    assert.equal(received.id, delivery.eventId);
    assert.deepEqual(JSON.parse(message.body.toString()).data, data);
  },

  async "concurrent messages arrive once each"(fixture) {
    await fixture.createEndpoint();
    const sent = await fixture.hooks.sendMany(
      Array.from({ length: 100 }, (_, data) => ({ type: "order.created", data })),
    );
    await fixture.hooks.drain();
    assert.deepEqual((await consumeIds(fixture)).sort(), sent.map(({ id }) => id).sort());
  },

  async "a replay arrives as another message"(fixture) {
    await fixture.createEndpoint();
    const { eventId } = await fixture.deliver(1);
    assert.deepEqual(await consumeIds(fixture), [eventId]);
    await fixture.hooks.events.replay(eventId);
    await fixture.hooks.drain();
    assert.deepEqual(await consumeIds(fixture), [eventId]);
  },

  async "a message for a missing queue is retried, not reported as delivered"(fixture) {
    await fixture.createEndpoint();
    await fixture.queue.delete();
    assertAwaitsRetry(await fixture.deliver(1));
  },

  "an unconfirmed message times out, and its connection is replaced": (fixture) => checkRecovery(fixture, "hang"),

  "a lost connection is replaced": (fixture) => checkRecovery(fixture, "reset"),

  async "a connection that never opens is closed at the timeout"(fixture) {
    await fixture.createEndpoint({ timeout: 200 });
    fixture.proxy.mode = "hang";
    assertAwaitsRetry(await fixture.deliver(1));
    await fixture.proxy.waitForClose();
  },

  async "no connection stays open after the worker stops"(fixture) {
    await fixture.createEndpoint();
    assert.equal((await fixture.deliver(1)).status, "delivered");
    await fixture.proxy.waitForClose();
  },

  async "the address guard applies when it connects"(fixture) {
    await fixture.createEndpoint({}, "localhost");
    // With any allowed range, the guard accepts the name `localhost` and checks its address.
    const network = { allowHttp: true, allowPrivate: ["127.0.0.2/32"], lookup: resolveToLoopback };
    const { lastAttempt } = await fixture.deliver(1, fixture.open({ network }));
    assert.equal(fixture.proxy.acceptedCount, 0);
    assert.equal(lastAttempt?.validationReason, "loopback");
  },

  async "no read returns a secret field"(fixture) {
    const endpoint = await fixture.createEndpoint();
    const delivered = await fixture.deliver(1);
    await fixture.queue.delete();
    const serializedReads = JSON.stringify([endpoint, delivered, await fixture.deliver(2)]);
    for (const secret of getSecretValues(fixture)) {
      assert.ok(
        !serializedReads.includes(secret) && !serializedReads.includes(encodeURIComponent(secret)),
        "A read contains a secret.",
      );
    }
  },
};

/** Returns the checks that a `Destination` must pass. Register each as a test in your runner, with a timeout. */
export function destinationConformanceChecks(subject: DestinationUnderTest): ConformanceCheck[] {
  return Object.entries(CHECKS).map(([name, check]) => ({ name, run: () => withDestinationFixture(subject, check) }));
}
