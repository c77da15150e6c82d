import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createHooklane } from "../../src/index.ts";
import { postgres } from "../../src/store/dialects/postgres/index.ts";
import { sqlite } from "../../src/store/dialects/sqlite/index.ts";
import { createReceiver } from "../../src/testing/receiver.ts";
import { createTestDatabase, postgresUrl, queryOnce } from "../support/postgres.ts";
import { launchRemote } from "../support/remote.ts";
import { buildRelease } from "./upgrade/build-release.ts";
import type { OldAppApi } from "./upgrade/old-app.ts";

const OPTIONS = {
  encryptionKeys: [btoa("the key of the upgrade test, 32B")],
  network: { allowPrivate: ["127.0.0.1/32"], allowHttp: true },
  retry: { delays: ["1h"] },
  // Longer than the test, so that the new worker gets the old one's lanes only if the migration releases them.
  worker: { lease: "5m" },
};

/** Every table that a worker or a history call writes. */
const WORKER_TABLES = ["deliveries", "attempts", "queue", "lanes", "worker_leases", "leaders", "delivery_stats"];

const directory = mkdtempSync(join(tmpdir(), "hooklane-upgrade-"));
const releaseDirectory = join(directory, "release");
beforeAll(() => buildRelease(releaseDirectory));
afterAll(() => rmSync(directory, { recursive: true, force: true }));

async function createDatabase(dialect: string) {
  if (dialect === "postgres") {
    const { url, drop } = await createTestDatabase();
    onTestFinished(drop);
    return { location: url, store: postgres(url), query: (text: string) => queryOnce(url, text) };
  }
  const location = join(directory, "app.db");
  const handle = new Sqlite(location);
  onTestFinished(() => void handle.close());
  const query = async (text: string) => handle.prepare(text.replaceAll("hooklane.", "hooklane_")).all();
  return { location, store: sqlite(location), query };
}

/** Stores a delivered, a failed, a retrying and a held delivery for the tenant `history`. */
async function createHistory(invoke, receiver) {
  const fields = { url: receiver.url, tenantId: "history", headers: { "x-token": "abc" }, description: "Ledger" };
  const endpoint = await invoke("endpoints.create", { ...fields, types: ["past.*"] });
  await invoke("endpoints.rotateSecret", endpoint.id);
  await invoke("endpoints.pause", (await invoke("endpoints.create", { ...fields, types: ["past.200"] })).id);
  for (const status of [200, 400, 503]) {
    receiver.replyWith({ status, body: `response ${status}` });
    await invoke("send", { type: `past.${status}`, tenantId: "history", data: { text: "é😀" }, subject: "user" });
    await invoke("drain");
  }
}

async function readHistory(invoke) {
  const mapAll = (items, path: string) => Promise.all(items.map(({ id }) => invoke(path, id)));
  const { items: endpoints } = await invoke("endpoints.list", { tenantId: "history" });
  const { items: deliveries } = await invoke("deliveries.list", { tenantId: "history" });
  const eventIds = deliveries.map(({ eventId }) => ({ id: eventId }));
  return {
    endpoints,
    secrets: await mapAll(endpoints, "endpoints.revealSecret"),
    deliveries: await mapAll(deliveries, "deliveries.get"),
    attempts: await mapAll(deliveries, "deliveries.attempts"),
    events: await mapAll(eventIds, "events.get"),
  };
}

/** Resolves once each of the old app's publishers has had several more calls acknowledged. */
async function waitForPublishing(oldApp) {
  const getCounts = async () => Object.values((await oldApp.call("getState")).sentIds).map((ids) => ids.length);
  const before = await getCounts();
  await expect.poll(async () => (await getCounts()).every((count, index) => count >= before[index] + 20)).toBe(true);
}

test.for([
  ["postgres", "migrate"],
  ["postgres", "the printed SQL"],
  ["sqlite", "migrate"],
])("%s is upgraded by %s while 0.1.0 publishes and delivers", async ([dialect, method], { skip }) => {
  if (dialect === "postgres" && !postgresUrl) skip();
  const { location, store, query } = await createDatabase(dialect);
  const receiver = await createReceiver();
  const oldApp = await launchRemote<OldAppApi>(new URL("./upgrade/old-app.ts", import.meta.url), {
    cwd: releaseDirectory,
  });
  const hooks = createHooklane({ ...OPTIONS, store });
  onTestFinished(async () => void (await Promise.all([oldApp.kill(), hooks.close(), receiver.close()])));
  const invokeOld = (path: string, ...args: unknown[]) => oldApp.call("invoke", path, ...args);
  const invokeNew = (path: string, ...args: unknown[]) => {
    const [first, second] = path.split(".");
    return second ? hooks[first][second](...args) : hooks[first](...args);
  };

  await oldApp.call("open", location, OPTIONS);
  await invokeOld("migrate");
  await createHistory(invokeOld, receiver);
  const history = await readHistory(invokeOld);
  expect(history.deliveries.map(({ status }) => status).sort()).toEqual(["delivered", "failed", "pending", "pending"]);
  const secrets = {};
  for (const [path, ordered] of Object.entries({ "/plain": false, "/ordered": true })) {
    secrets[path] = (
      await invokeOld("endpoints.create", { url: receiver.url + path, tenantId: "load", ordered })
    ).secret;
  }
  // The delay keeps requests in flight, and a backlog in the ordered lane, while the migration runs.
  receiver.replyWith(() => sleep(20, 204));
  await invokeOld("start");
  await oldApp.call("startPublishing", "load");
  await receiver.waitFor(200);
  expect(await query("select endpoint_key from hooklane.lanes where owner is not null")).not.toEqual([]);

  await (method === "migrate" ? hooks.migrate() : query(await hooks.migrationSql()));

  const readWorkerTables = () => Promise.all(WORKER_TABLES.map((name) => query(`select * from hooklane.${name}`)));
  const tablesAfterMigration = await readWorkerTables();
  const findDelivery = (status: string) => history.deliveries.find((delivery) => delivery.status === status);
  const oldCalls: [string, ...unknown[]][] = [
    ["deliveries.retry", findDelivery("failed").id],
    ["deliveries.retryFailed"],
    ["deliveries.cancel", findDelivery("pending").id],
    ["events.replay", findDelivery("delivered").eventId],
    ["endpoints.sendTest", history.endpoints[0].id],
    ["endpoints.recover", history.endpoints[0].id, { since: 0 }],
    ["erase", { tenantId: "history" }],
    ["purge", { history: 1 }],
    ["migrate"],
  ];
  for (const [path, ...args] of oldCalls) await expect(invokeOld(path, ...args), path).rejects.toThrow();
  await expect.poll(async () => (await oldApp.call("getState")).logs.join()).toContain("renewing the lease");
  await waitForPublishing(oldApp);
  expect(await readWorkerTables()).toEqual(tablesAfterMigration);
  expect(await readHistory(invokeNew)).toMatchObject(history);

  // Endpoint calls of 0.1.0 still succeed, and this release must see all of their effects.
  const created = await invokeOld("endpoints.create", { url: receiver.url, types: ["none"], description: "Created" });
  await invokeOld("endpoints.update", history.endpoints[1].id, { description: "Renamed" });
  const search = async (text: string) => (await hooks.endpoints.list({ search: text })).items.map(({ id }) => id);
  expect(await Promise.all(["created", "ledger", "renamed"].map(search))).toEqual(
    [created, ...history.endpoints].map(({ id }) => [id]),
  );

  receiver.replyWith(204);
  await hooks.start();
  await waitForPublishing(oldApp);
  await oldApp.call("stopPublishing");
  const { sentIds, sendErrors } = await oldApp.call("getState");
  expect(sendErrors).toEqual([]);
  const expectedIds = new Set(Object.values(sentIds).flat());
  for (const [path, secret] of Object.entries(secrets)) {
    const getRequests = () => receiver.requests.filter((request) => request.path === path);
    await expect.poll(() => expectedIds.symmetricDifference(new Set(getRequests().map(({ id }) => id))).size).toBe(0);
    for (const { body, headers } of getRequests()) new Webhook(secret).verify(body, headers);
    const firstArrivals = [...new Set(getRequests().map(({ id }) => id))];
    if (path === "/ordered") expect(firstArrivals.filter((id) => sentIds.send.includes(id))).toEqual(sentIds.send);
  }
  await expect
    .poll(async () => (await hooks.deliveries.list({ tenantId: "load", status: "pending" })).items)
    .toEqual([]);
});
