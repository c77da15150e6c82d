import type pg from "pg";
import { type Db, PgBoss, type WorkOptions } from "pg-boss";
import type { Sender, Setup } from "./contender.ts";
import { createPeerSender, type Job } from "./peer.ts";

const QUEUE = "deliver";

/** A worker fetches its next batch only when every job of the previous one has ended. */
function getWorkOptions({ tuning, inFlight }: Setup): WorkOptions {
  if (tuning === "isolation") {
    return inFlight === undefined
      ? { localConcurrency: 8, batchSize: 2, localGroupConcurrency: 2 }
      : { localConcurrency: inFlight, batchSize: 1, localGroupConcurrency: 1 };
  }
  // A hanging request stalls its whole batch, so unreliable receivers need small ones.
  const batchSize = tuning === "unreliable receivers" ? 5 : 500;
  return { localConcurrency: Math.ceil((inFlight ?? 1000) / batchSize), batchSize };
}

function getGroupOptions({ group }: Job): { group?: { id: string } } {
  return group === undefined ? {} : { group: { id: group } };
}

/** Half a second is the minimum interval that pg-boss accepts. */
const POLLING_OPTIONS: WorkOptions = {
  burstWhenBatchFull: true,
  pollingIntervalSeconds: 0.5,
  notifyPollingIntervalSeconds: 0.5,
};

function adaptPgTransaction(tx: object): Db {
  return { executeSql: (text, values) => (tx as pg.PoolClient).query(text, values) };
}

export async function open(setup: Setup, adaptTransaction: (tx: object) => Db = adaptPgTransaction): Promise<Sender> {
  const { databaseUrl: connectionString, tuning } = setup;
  // Commits that notify wait for one lock, which costs throughput.
  const notify = tuning === "latency" || tuning === "isolation";
  const boss = new PgBoss({ connectionString, max: 16, useListenNotify: notify, schedule: false });
  boss.on("error", console.error);
  await boss.start();
  await boss.createQueue(QUEUE, { notify });
  return createPeerSender(
    {
      add: (job) => boss.send(QUEUE, job, getGroupOptions(job)),
      addMany: (jobs) =>
        boss.insert(
          QUEUE,
          jobs.map((job) => ({ data: job, ...getGroupOptions(job) })),
        ),
      addInTransaction: (job, tx) => boss.send(QUEUE, job, { ...getGroupOptions(job), db: adaptTransaction(tx) }),
      work(deliver) {
        const options = { ...POLLING_OPTIONS, ...getWorkOptions(setup) };
        if (tuning !== "unreliable receivers") {
          return boss.work<Job>(QUEUE, options, async (jobs) => {
            await Promise.all(jobs.map(({ data }) => deliver(data)));
          });
        }
        // Without `perJobResults`, one failed request would repeat every request of its batch.
        return boss.work(QUEUE, { ...options, perJobResults: true }, (jobs) =>
          Promise.all(
            jobs.map(({ id, data }) =>
              deliver(data as Job).then(
                () => ({ id, status: "completed" as const }),
                () => ({ id, status: "failed" as const }),
              ),
            ),
          ),
        );
      },
    },
    setup,
  );
}
