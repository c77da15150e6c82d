import { generateEncryptionKey } from "hooklane";
import { createHandler } from "hooklane/http";
import { expect, onTestFinished } from "vitest";
import { createNumberedEvents, sendAndDrain } from "../history/support.ts";
import { onEachDatabase } from "../support/fixtures.ts";

const POLL = { timeout: 20_000 };

/** Stores the lease of a worker that is alive but does nothing. */
function insertIdleWorker(database, problem = "null") {
  return database.query(`insert into hooklane.worker_leases (id, name, started_at, seen_at, lease_until, problem)
    values (1, 'host:1', 0, 0, ${Date.now() + 600_000}, ${problem})`);
}

async function readMetrics(hooks) {
  const handler = createHandler(hooks, { operatorKey: "operator-key-for-the-tests" });
  onTestFinished(() => handler.close());
  return (await handler.metrics.metrics()).split("\n");
}

onEachDatabase((test) => {
  test("without a worker, the problem has the unrouted count and the command to run", async ({ hooks }) => {
    await hooks.sendMany(createNumberedEvents(251));
    expect(await hooks.health()).toMatchObject({
      ok: false,
      backlog: { unrouted: 251 },
      problems: [expect.stringMatching(/unrouted events: 251.*"hooklane worker"/)],
    });
  });

  test("a worker with the wrong key is a problem in the publishing process, and fires the alerts", async ({
    open,
    receiver,
  }) => {
    const publisher = await open({ encryptionKeys: [generateEncryptionKey()] });
    const worker = await open({ encryptionKeys: [generateEncryptionKey()] });
    await publisher.endpoints.create({ url: receiver.url });
    await publisher.sendMany(createNumberedEvents(3));
    await worker.drain();
    expect(await publisher.health()).toMatchObject({
      ok: false,
      problems: [expect.stringMatching(/blocked deliveries: 3.*key/)],
      backlog: { blocked: 3, held: 3, oldestDueAgeMs: expect.any(Number) },
      endpoints: { blocked: 1, failing: 0 },
    });
    expect(await readMetrics(publisher)).toEqual(
      expect.arrayContaining(["hooklane_healthy 0", "hooklane_blocked_deliveries 3"]),
    );

    await publisher.start();
    await receiver.waitFor(3);
    await expect.poll(() => publisher.health(), POLL).toMatchObject({ ok: true, backlog: { blocked: 0 } });
  });

  test("another worker's errors are problems here", async ({ hooks, database }) => {
    await insertIdleWorker(database, "'Error while routing: timeout\nError while recording results: timeout'");
    expect((await hooks.health()).problems).toEqual([
      "Worker host:1: Error while routing: timeout",
      "Worker host:1: Error while recording results: timeout",
    ]);
  });

  test.for([
    ["no worker claims", "null", "2m"],
    ["its owner does not send", "1", "7m"],
  ])("due work that %s is a problem", async ([, owner, idleTime], { hooks, receiver, database, clock }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.events.replay(await sendAndDrain(hooks));
    await insertIdleWorker(database);
    await database.query(`update hooklane.lanes set owner = ${owner}, due_at = null`);
    expect(await hooks.health()).toMatchObject({ ok: true, backlog: { due: 1 } });
    await clock.advance(idleTime);
    expect((await hooks.health()).problems).toEqual([expect.stringContaining("stalled deliveries: 1")]);
  });

  test("an old backlog that is draining, or is paused, is not a problem", async ({ hooks, receiver, clock }) => {
    const paused = await hooks.endpoints.create({ url: receiver.url });
    const { id } = await hooks.endpoints.create({ url: receiver.url, concurrency: 1, timeout: "1m" });
    await Promise.all([paused.id, id].map((endpointId) => hooks.endpoints.pause(endpointId)));
    await hooks.sendMany(createNumberedEvents(3));
    await hooks.drain();
    await hooks.endpoints.resume(id);
    await clock.advance("1h");
    receiver.replyWith(204, "hang");
    await hooks.start();
    await expect.poll(() => hooks.stats(), POLL).toMatchObject({ delivered: 1 });
    const health = await hooks.health();
    expect(health).toMatchObject({ problems: [], backlog: { due: 2, held: 3 } });
    expect(health.backlog?.oldestDueAgeMs).toBeGreaterThanOrEqual(3_600_000);
  });

  test("an endpoint that responds with 400 is failing until a request succeeds", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    const listIds = async (failing: boolean) => (await hooks.endpoints.list({ failing })).items.map((item) => item.id);
    receiver.replyWith(400, 400, 204);
    await sendAndDrain(hooks);
    const { failingSince } = await hooks.endpoints.get(id);
    await sendAndDrain(hooks);
    expect(failingSince).toBeInstanceOf(Date);
    expect(await hooks.endpoints.get(id)).toMatchObject({ failingSince, breaker: { state: "closed", failures: 0 } });
    expect([await listIds(true), await listIds(false)]).toEqual([[id], []]);
    expect(await hooks.health()).toMatchObject({ ok: true, endpoints: { failing: 1 } });
    expect(await readMetrics(hooks)).toContain("hooklane_failing_endpoints 1");

    await sendAndDrain(hooks);
    expect([await listIds(true), await listIds(false)]).toEqual([[], [id]]);
  });
});
