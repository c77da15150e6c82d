import { onTestFinished } from "vitest";
import { Database } from "../../../src/store/database.ts";
import { registerWorker } from "../../../src/store/queries/workers.ts";
import { BatchRunner, STALE } from "../../../src/worker/routing/batch-runner.ts";
import { BatchSize } from "../../../src/worker/routing/batch-size.ts";
import { BatchWriter } from "../../../src/worker/routing/batch-writer.ts";

const NO_LANES = { pin: () => false, unpinAll() {}, notifyLanesReady() {} };
const WORKER_ID = 1;

/**
 * Runs the router one batch at a time, on a manual clock and with no worker to deliver.
 * Every statement passes through `intercept(routineName, args, run)`, which a test may replace.
 */
export async function createRoutingHarness(database, maxWork?: number) {
  const rootDb = new Database(database.store());
  onTestFinished(() => rootDb.close());
  const shards = [];
  for (const realDb of rootDb.listShards()) {
    await realDb.run(registerWorker(WORKER_ID, "test", 3_600_000));
    const db = {
      store: realDb.store,
      run: (query, args) => harness.intercept(query.routine?.name, args, () => realDb.run(query, args)),
    };
    shards.push({ db, writer: new BatchWriter({ db, wakeups: { notifyLanesChanged() {} } }, WORKER_ID, NO_LANES) });
  }
  function restartShard(shard, newMaxWork = maxWork) {
    shard.runner = new BatchRunner({
      db: shard.db,
      writer: shard.writer,
      size: new BatchSize(newMaxWork),
      readClock: () => (harness.now += harness.msPerClockRead),
      reportError: (error) => harness.errors.push(error.message),
    });
  }
  const harness = {
    now: 0,
    msPerClockRead: 0,
    errors: [],
    intercept: (_name, _args, run) => run(),
    /** Discards the router's state, as a change of router does. */
    restart(newMaxWork = maxWork) {
      for (const shard of shards) restartShard(shard, newMaxWork);
    },
    /** Runs one batch in each shard, and returns the result of the first. */
    async runBatch() {
      const results = [];
      for (const shard of shards) {
        results.push(await shard.runner.run());
        if (results.at(-1) === STALE) restartShard(shard);
      }
      return results[0];
    },
    /** Returns the number of batches that ran before `isDone` resolved to true. */
    async runUntil(isDone, maxBatchCount = 2_000) {
      for (let batchCount = 0; batchCount < maxBatchCount; batchCount++) {
        if (await isDone()) return batchCount;
        await harness.runBatch();
      }
      throw new Error(`The condition was still false after ${maxBatchCount} batches.`);
    },
    async runUntilIdle() {
      await harness.runBatch();
      await harness.runUntil(() => shards.every(({ runner }) => runner.getWaitMs() > 0));
    },
    async countRows(source: string) {
      return Number((await database.query(`select count(*) as n from hooklane.${source}`))[0].n);
    },
    /** Returns the ids of each endpoint's events, in order of delivery id. */
    async readDeliveries() {
      const rows = await database.query(`select p.id as endpoint_id, e.id as event_id from hooklane.deliveries d
        join hooklane.queue q on q.id = d.id join hooklane.endpoints p on p.key = d.endpoint_key
        join hooklane.events e on e.seq = d.event_seq order by d.id`);
      const eventIds = new Map();
      for (const row of rows) eventIds.getOrInsert(row.endpoint_id, []).push(row.event_id);
      return eventIds;
    },
  };
  harness.restart();
  return harness;
}
