import Sqlite from "better-sqlite3";
import { sqlite } from "hooklane/sqlite";
import { expect, onTestFinished } from "vitest";
import { CITUS_URL } from "../../support/citus.ts";
import { INSTALL_STEPPABLE_CLOCK, renderClockStep } from "../../support/database-clock.ts";
import { onEachDatabase, onPostgres } from "../../support/fixtures.ts";
import { createMysqlStoreWithClock } from "../../support/mysql.ts";
import { SHARD_COUNT } from "../../support/selected-databases.ts";

const HOUR_MS = 3_600_000;
const NEVER = Number.MAX_SAFE_INTEGER;
const event = { type: "order.created", data: {} };

async function createSteppableClock(database) {
  if (database.dialect === "postgres") {
    await database.query(INSTALL_STEPPABLE_CLOCK);
    return { store: database.store(), stepClock: (stepMs: number) => database.query(renderClockStep(stepMs)) };
  }
  let offsetMs = 0;
  if (database.dialect === "mysql") {
    const store = createMysqlStoreWithClock(database.location, () => Date.now() + offsetMs);
    return { store, stepClock: async (stepMs: number) => (offsetMs += stepMs) };
  }
  const handle = new Sqlite(database.location);
  handle.pragma("journal_mode = wal");
  handle.function("unixepoch", (_modifier) => (Date.now() + offsetMs) / 1000);
  onTestFinished(() => void handle.close());
  return { store: sqlite(handle), stepClock: async (stepMs: number) => (offsetMs += stepMs) };
}

/** Leaves pending FIFO rows in an unowned lane of an active endpoint, with nothing in the outbox. */
async function createPendingLane(hooks, database, url: string, count = 3) {
  const { id } = await hooks.endpoints.create({ url });
  await hooks.endpoints.pause(id);
  await hooks.sendMany(Array(count).fill(event));
  await hooks.drain();
  await hooks.endpoints.resume(id);
  await database.query("delete from hooklane.outbox");
  await database.query("update hooklane.lanes set blocked_until = 0, due_at = 1");
}

onEachDatabase((test) => {
  test.for([
    ["a low watermark above its rows", "low_watermark_id = 1000000"],
    ["no due time", "due_at = null"],
    ["a due time in the future", `due_at = ${Date.now() + HOUR_MS}`],
    ["a block that nothing ends", `due_at = null, blocked_until = ${NEVER}`],
  ])("a lane with %s is resumed", async ([, corruptingSql], { hooks, database, receiver, logs }) => {
    await createPendingLane(hooks, database, receiver.url);
    await database.query(`update hooklane.lanes set ${corruptingSql}`);
    expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 3 });
    expect(logs).toEqual([expect.stringContaining("Resumed 1 endpoint")]);
  });

  test("a started worker resumes a due retry, on a later page of lanes too", async ({ hooks, database, receiver }) => {
    for (let index = 0; index < 510; index++) await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(503);
    await hooks.send(event);
    expect(await hooks.drain()).toMatchObject({ retried: 510 });
    await database.query("update hooklane.queue set due_at = 2");
    await database.query("update hooklane.lanes set due_at = null, blocked_until = 0, next_request_at = 0");
    receiver.replyWith(200);
    await hooks.start();
    await expect.poll(async () => (await hooks.health()).backlog?.pending).toBe(0);
  });

  test("lanes that are correctly blocked or not yet due are not modified", async ({
    hooks,
    database,
    receiver,
    logs,
  }) => {
    await hooks.endpoints.pause((await hooks.endpoints.create({ url: receiver.url })).id);
    await hooks.endpoints.create({ url: receiver.url, ordered: true });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(503);
    await hooks.sendMany(Array(2).fill(event));
    await hooks.drain();
    const readLanes = () => database.query("select queue_generation, due_at from hooklane.lanes order by endpoint_key");
    const before = await readLanes();
    await hooks.drain();
    expect(await readLanes()).toEqual(before);
    expect(logs).toEqual([]);
  });

  // The steppable clock does not reach the nodes of Citus.
  test.skipIf(CITUS_URL)(
    "a retry keeps its delay when the clock is set back",
    async ({ open, database, receiver, clock, logs }) => {
      const { store, stepClock } = await createSteppableClock(database);
      const hooks = await open({ store, retry: { delays: ["1h"], jitter: false } });
      await hooks.endpoints.create({ url: receiver.url, ordered: true });
      receiver.replyWith(503);
      await hooks.send(event);
      await hooks.drain();
      receiver.replyWith(200);
      await stepClock(-24 * HOUR_MS);
      await hooks.send(event);
      expect(await hooks.drain()).toMatchObject({ delivered: 0 });
      await clock.advance(1.5 * HOUR_MS);
      expect(await hooks.drain()).toMatchObject({ delivered: 2 });
      expect(logs).toEqual(Array(SHARD_COUNT ?? 1).fill(expect.stringContaining("clock was set back")));
    },
  );

  // The steppable clock does not reach the nodes of Citus.
  test.skipIf(CITUS_URL)(
    "the lease of a dead worker expires when the clock is set back",
    async ({ open, database, receiver }) => {
      const { store, stepClock } = await createSteppableClock(database);
      const hooks = await open({ store });
      await createPendingLane(hooks, database, receiver.url);
      const now = Date.now();
      await database.query(`insert into hooklane.worker_leases (id, name, started_at, seen_at, lease_until)
      values (1, 'dead', ${now}, ${now}, ${now + 100})`);
      await database.query("delete from hooklane.leaders");
      await database.query("insert into hooklane.leaders values ('router', 1), ('maintenance', 1)");
      await database.query("update hooklane.lanes set owner = 1, due_at = null");
      await stepClock(-HOUR_MS);
      await hooks.start();
      await hooks.send(event);
      await expect.poll(() => receiver.requests.length).toBe(4);
    },
  );

  // The steppable clock does not reach the nodes of Citus.
  test.skipIf(CITUS_URL)(
    "a running worker delivers across steps in both directions",
    async ({ open, database, receiver }) => {
      const { store, stepClock } = await createSteppableClock(database);
      const hooks = await open({ store, retry: { delays: ["200ms"] }, worker: { lease: "2s" } });
      await hooks.endpoints.create({ url: receiver.url, rateLimit: 100 });
      await hooks.start();
      for (const stepMs of [HOUR_MS, -2 * HOUR_MS]) {
        receiver.replyWith(503);
        const { id } = await hooks.send(event);
        await expect
          .poll(async () => (await hooks.deliveries.list({ eventId: id })).items[0]?.attempts)
          .toBeGreaterThan(0);
        await stepClock(stepMs);
        receiver.replyWith(200);
        await hooks.send(event);
        await expect.poll(async () => (await hooks.health()).backlog).toMatchObject({ unrouted: 0, pending: 0 });
      }
      expect((await hooks.deliveries.list()).items.map(({ status }) => status)).toEqual(Array(4).fill("delivered"));
    },
  );

  // The steppable clock does not reach the nodes of Citus.
  test.skipIf(CITUS_URL)(
    "retention removes what was published after the clock was set back",
    async ({ open, database, clock }) => {
      const { store, stepClock } = await createSteppableClock(database);
      const hooks = await open({ store, retention: { history: "1d" } });
      await hooks.drain();
      await stepClock(-240 * HOUR_MS);
      await hooks.send(event);
      await hooks.drain();
      await clock.advance(48 * HOUR_MS);
      await hooks.drain();
      expect((await hooks.events.list()).items).toEqual([]);
    },
  );
});

onPostgres((test) => {
  test("a worker repairs a sequence that is behind the events only", async ({ hooks, database, receiver, logs }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.sendMany(Array(10).fill(event));
    await database.query("select setval('hooklane.event_seqs', 5)");
    await hooks.drain();
    await hooks.send(event);
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
    expect(logs).toEqual([expect.stringContaining("Advanced 1 sequence")]);
  });
});
