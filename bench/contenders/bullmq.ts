import { createPostgresBackend, Queue, Worker } from "bullmq";
import type { Sender, Setup } from "./contender.ts";
import { createPeerSender, type Job, type JobQueue } from "./peer.ts";

const QUEUE = "deliver";
const QUEUE_OPTIONS = { defaultJobOptions: { removeOnComplete: true, attempts: 8 } };

/** A worker fills its slots one fetch at a time, so on Redis a higher `inFlight` is divided among several workers. */
const WORKER_CONCURRENCY = 100;

function createAddMethods(queue: {
  add(name: string, job: Job): Promise<unknown>;
  addBulk(jobs: { name: string; data: Job }[]): Promise<unknown>;
}): Omit<JobQueue, "work"> {
  return {
    add: (job) => queue.add(QUEUE, job),
    addMany: (jobs) => queue.addBulk(jobs.map((data) => ({ name: QUEUE, data }))),
  };
}

export async function open(setup: Setup): Promise<Sender> {
  const connection = { host: "127.0.0.1", port: setup.redisPort };
  const queue = new Queue(QUEUE, { connection, ...QUEUE_OPTIONS });
  await queue.waitUntilReady();
  const { inFlight = WORKER_CONCURRENCY } = setup;
  const workerCount = Math.ceil(inFlight / WORKER_CONCURRENCY);
  const options = { connection, concurrency: Math.ceil(inFlight / workerCount) };
  const work: JobQueue["work"] = (deliver) =>
    Promise.all(
      Array.from({ length: workerCount }, () =>
        new Worker(QUEUE, ({ data }) => deliver(data), options).waitUntilReady(),
      ),
    );
  return createPeerSender({ ...createAddMethods(queue), work }, setup);
}

export async function openOnPostgres(setup: Setup): Promise<Sender> {
  const connection = { connectionString: setup.databaseUrl, max: 16, migrate: true };
  const queue = new Queue(QUEUE, { connection, ...QUEUE_OPTIONS }, createPostgresBackend);
  await queue.waitUntilReady();
  const options = { connection, concurrency: setup.inFlight ?? WORKER_CONCURRENCY };
  const work: JobQueue["work"] = (deliver) =>
    new Worker(QUEUE, ({ data }) => deliver(data), options, createPostgresBackend).waitUntilReady();
  return createPeerSender({ ...createAddMethods(queue), work }, setup);
}
