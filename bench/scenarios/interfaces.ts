import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { runConcurrently } from "../harness/parallel.ts";
import type { Trial } from "../harness/trial.ts";
import { ENCRYPTION_KEY } from "../receiver/targets.ts";
import { createEventSource } from "./events.ts";
import { measureRate } from "./maintenance.ts";
import type { Figures, Scenario } from "./scenario.ts";
import { EVENT_COUNT, measureDrain, measureFlow, measureOutbox, PRODUCER_COUNT, prepareSender } from "./throughput.ts";

const DRIVERS = ["hooklane", "prisma", "drizzle", "nestjs", "sqlite"] as const;

const COMMAND = join(import.meta.dirname, "../../dist/cli.js");

async function measureSendFile(trial: Trial): Promise<Figures> {
  const { databaseUrl, directory } = trial.plan.storage;
  const [events, createEvent] = [trial.scaleCount(100_000), createEventSource()];
  await prepareSender(trial);
  const lines = Array.from({ length: events }, (_, index) => `${JSON.stringify(createEvent(index))}\n`);
  await writeFile(join(directory, "events.jsonl"), lines.join(""));
  const args = [COMMAND, "send", "--file", "events.jsonl", "--database", databaseUrl];
  const rate = await measureRate(trial, events, async () => {
    const env = { HOOKLANE_ENCRYPTION_KEY: ENCRYPTION_KEY };
    await promisify(execFile)(process.execPath, args, { cwd: directory, env });
    return (await trial.db.query("select count(*)::integer from hooklane.events")).rows[0].count;
  });
  return { "events/s": rate };
}

/** Runs no worker, so that the cost of authentication is not hidden by that of delivery. */
async function measurePublishing(trial: Trial): Promise<Figures> {
  const [events, createEvent] = [trial.scaleCount(EVENT_COUNT), createEventSource()];
  const sender = await prepareSender(trial);
  const publishAll = (): Promise<number> =>
    runConcurrently(PRODUCER_COUNT, events, (index) => sender.send(createEvent(index)));
  return { "events/s": await measureRate(trial, events, publishAll) };
}

export const INTERFACE_SCENARIOS: readonly Scenario[] = [
  {
    name: "drain-through",
    description: "drain, with the worker on each client",
    contenders: DRIVERS,
    run: measureDrain,
  },
  {
    name: "flow-through",
    description: "flow, through each interface",
    contenders: [...DRIVERS, "http", "svix-api"],
    run: measureFlow,
  },
  {
    name: "outbox-through",
    description: "outbox, in each library's transaction",
    contenders: [...DRIVERS, "pg-boss-prisma"],
    run: measureOutbox,
  },
  {
    name: "publish-http",
    description: "publishing over HTTP with no worker, with the operator key and with an API key",
    contenders: ["http", "http-api-key"],
    run: measurePublishing,
  },
  { name: "send-file", description: "`hooklane send --file` with 100,000 lines and no worker", run: measureSendFile },
];
