import { Logger, makeWorkerUtils, run } from "graphile-worker";
import type { Sender, Setup } from "./contender.ts";
import { createPeerSender, type Job } from "./peer.ts";

const TASK = "deliver";
const ADD_JOB = "select 1 from graphile_worker.add_job($1, $2, $3)";

export async function open(setup: Setup): Promise<Sender> {
  const { databaseUrl: connectionString, tuning, inFlight = 100 } = setup;
  const worker: GraphileConfig.WorkerOptions = {
    connectionString,
    logger: new Logger(() => () => {}), // The default logger prints a line for each job.
    concurrentJobs: inFlight,
    maxPoolSize: 16,
    // For isolation each tenant has a named queue, which runs one job at a time. It stays locked until its job is
    // completed, so completions are not batched. Unlocking sends no notification, so the poll interval is short.
    ...(tuning === "isolation"
      ? { localQueue: { size: 100 }, completeJobBatchDelay: 0, failJobBatchDelay: 0, pollInterval: 10 }
      : {
          localQueue: { size: Math.max(500, Math.ceil(1.5 * inFlight)) },
          completeJobBatchDelay: 50,
          failJobBatchDelay: 50,
        }),
  };
  const utils = await makeWorkerUtils({ preset: { worker } });
  await utils.migrate();
  return createPeerSender(
    {
      add: (job) => utils.addJob(TASK, job, { queueName: job.group }),
      addMany: (jobs) => utils.addJobs(jobs.map((job) => ({ identifier: TASK, payload: job, queueName: job.group }))),
      addInTransaction: (job, tx) =>
        tx.query({ name: "add-job", text: ADD_JOB, values: [TASK, JSON.stringify(job), job.group] }),
      work: (deliver) =>
        run({
          preset: { worker },
          noHandleSignals: true,
          crontab: "",
          taskList: { [TASK]: (job) => deliver(job as Job) },
        }),
    },
    setup,
  );
}
