// An app on 0.1.0, in a process of its own. Its working directory is the build of that release.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { Hooklane } from "../../../src/index.ts";
import { exposeMethods } from "../../support/remote.ts";

const importEntry = (name: string) => import(pathToFileURL(resolve(`dist/${name}.js`)).href);
const require = createRequire(resolve("package.json"));

const MAX_ITERATIONS = 20_000;
const sentIds: Record<string, string[]> = {};
const sendErrors: string[] = [];
const logs: string[] = [];
let hooks: Hooklane;
let sendInTransaction: (event: object) => Promise<{ id: string }>;
let publishers: Promise<void>[] = [];
let isPublishing = false;

async function connectPostgres(url: string) {
  const client = new (require("pg").Client)(url);
  await client.connect();
  sendInTransaction = async (event) => {
    await client.query("begin");
    const sent = await hooks.send(event, { tx: client });
    await sleep(20);
    const { command } = await client.query("commit");
    if (command !== "COMMIT") throw new Error("The transaction was aborted.");
    return sent;
  };
  return (await importEntry("postgres")).postgres(url);
}

async function connectSqlite(path: string) {
  const db = new (require("better-sqlite3"))(path, { timeout: 30_000 });
  sendInTransaction = async (event) => db.transaction(() => hooks.sendSync(event, { tx: db })).immediate();
  return (await importEntry("sqlite")).sqlite(path);
}

async function runPublisher(name: string, publish: (iteration: number) => Promise<{ id: string } | { id: string }[]>) {
  sentIds[name] = [];
  for (let iteration = 0; isPublishing && iteration < MAX_ITERATIONS; iteration++) {
    try {
      sentIds[name].push(...[await publish(iteration)].flat().map(({ id }) => id));
    } catch (error) {
      sendErrors.push(`${name}: ${error}`);
    }
    await sleep(10);
  }
}

const api = {
  async open(location: string, options: object) {
    const store = await (location.startsWith("postgres") ? connectPostgres : connectSqlite)(location);
    const log = (_fields: unknown, message: string) => logs.push(message);
    hooks = (await importEntry("index")).createHooklane({ ...options, store, logger: { warn: log, error: log } });
  },

  /** Calls a method of the instance, such as `endpoints.create`. */
  invoke(path: string, ...args: unknown[]) {
    const [first, second] = path.split(".");
    return second ? hooks[first][second](...args) : hooks[first](...args);
  },

  startPublishing(tenantId: string) {
    const event = { type: "load", tenantId, data: { text: "é😀" } };
    isPublishing = true;
    publishers = Object.entries({
      send: () => hooks.send(event),
      sendWithKey: (iteration: number) => hooks.send({ ...event, idempotencyKey: String(iteration >> 1) }),
      sendMany: () => hooks.sendMany([event, event, event]),
      broadcast: () => hooks.broadcast({ type: "load", data: {} }),
      transaction: () => sendInTransaction(event),
    }).map(([name, publish]) => runPublisher(name, publish));
  },

  async stopPublishing() {
    isPublishing = false;
    await Promise.all(publishers);
  },

  getState: () => ({ sentIds, sendErrors, logs }),
};

export type OldAppApi = typeof api;

exposeMethods(api);
