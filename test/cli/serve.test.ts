import { once } from "node:events";
import { existsSync, readdirSync, statSync } from "node:fs";
import { request } from "node:http";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { generateEncryptionKey } from "../../src/crypto/secret-cipher.ts";
import { postgresUrl } from "../support/postgres.ts";
import {
  createInitializedShell,
  createPostgresDatabase,
  createShell,
  parseJsonLines,
  startReceiver,
} from "./support.ts";

const EVENT = { type: "order.created", data: { id: 1 } };

test("serve keeps its database and keys where only their owner can read them", async () => {
  const shell = createShell();
  const service = await shell.serve();
  expect(service.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect((await service.post("/v1/events", EVENT)).status).toBe(202);
  const getMode = (name: string) => (statSync(shell.path(`.hooklane/${name}`)).mode & 0o777).toString(8);
  const files = readdirSync(shell.path(".hooklane"));
  expect(files).toEqual(
    expect.arrayContaining(["hooklane.db-wal", "hooklane.db-shm", "operator.key", "encryption.key"]),
  );
  expect(files.filter((name) => getMode(name) !== "600")).toEqual([]);
  expect(getMode(".")).toBe("700");
  expect(shell.read(".hooklane/.gitignore")).toBe("*");
});

test("a loopback endpoint is rejected, with the flag that allows it", async () => {
  const url = `${(await startReceiver()).url}/hooks`;
  const shell = createShell().with({ HOOKLANE_ALLOW_PRIVATE: "false" });
  const service = await shell.serve();
  const response = await service.post("/v1/endpoints", { url });
  expect(await response.json()).toMatchObject({ status: 400, detail: expect.stringContaining("--allow-private") });
  expect(await shell.run("endpoints", "create", url)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--allow-private"),
  });
  const inRange = ["endpoints", "create", url, "--allow-range", "127.0.0.1/32"];
  expect((await shell.run(...inRange)).stderr).toContain("--allow-http");
  expect(await shell.runJson(...inRange, "--allow-http")).toMatchObject({ url });
});

test("the log is JSON, and contains no key, token, secret, URL or body", async () => {
  const shell = createShell();
  const receiver = await startReceiver();
  receiver.replyWith({ status: 400, body: "private-response" });
  const service = await shell.serve("--allow-private", "--log-level", "debug");
  const url = `${receiver.url.replace("//", "//user:private-password@")}/private-path`;
  const { id, secret } = await shell.addEndpoint(url, "--header", "X-Token: private-header");
  await service.post("/v1/events", { type: "order.created", data: "private-data" });
  await service.waitForOutput(/failed permanently/);

  const { token, url: link } = await shell.runJson("portal", "--tenant", "acme", "--read-only");
  expect(link).toBe(`${service.url}/portal#token=${token}`);
  const session = await fetch(`${service.url}/v1/session`, { headers: { authorization: `Bearer ${token}` } });
  expect(await session.json()).toMatchObject({ tenantId: "acme", readOnly: true });

  const { code, stdout, stderr } = await service.stop();
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(parseJsonLines(stdout)).toContainEqual(
    expect.objectContaining({ level: "warn", endpointId: id, status: 400 }),
  );
  const keys = ["operator", "encryption"].map((name) => shell.read(`.hooklane/${name}.key`));
  for (const hidden of [...keys, token, secret.slice(6), "private-"]) expect(stdout).not.toContain(hidden);
});

test("SIGTERM lets an in-flight publish and delivery finish", async () => {
  const shell = createShell();
  const receiver = await startReceiver();
  let respond = (_status: number) => {};
  receiver.replyWith(() => new Promise((resolve) => (respond = resolve)));
  const service = await shell.serve("--allow-private");
  await shell.addEndpoint(receiver.url, "--timeout", "1m", "--type", "order.created");
  await service.post("/v1/events", EVENT);
  await receiver.waitFor(1);
  const headers = { authorization: `Bearer ${shell.read(".hooklane/operator.key")}`, expect: "100-continue" };
  const publish = request(`${service.url}/v1/events`, { method: "POST", headers });
  await once(publish, "continue");

  const ended = service.stop();
  await service.waitForOutput(/Stopping/);
  const [response] = await once(publish.end('{"type":"late","data":{}}'), "response");
  expect(response.resume().statusCode).toBe(202);
  respond(204);

  expect((await ended).code).toBe(0);
  await shell.waitForDeliveries("delivered", 1);
  expect((await shell.runJson("events", "--type", "late")).items).toHaveLength(1);
});

test("a receiver that hangs delays the stop only until --stop-timeout", async () => {
  const shell = createShell();
  const receiver = await startReceiver();
  receiver.replyWith("hang");
  const service = await shell.serve("--allow-private", "--stop-timeout", "100ms");
  await shell.addEndpoint(receiver.url, "--timeout", "2m");
  await service.post("/v1/events", EVENT);
  await receiver.waitFor(1);
  expect((await service.stop()).code).toBe(0);
  await shell.waitForDeliveries("pending", 1);
});

test("serve continues when the reader of its log closes the pipe", async () => {
  const shell = createShell();
  const receiver = await startReceiver();
  const service = await shell.serve("--allow-private", "--log-level", "debug");
  service.child.stdout.destroy();
  await shell.addEndpoint(receiver.url);
  for (const count of [1, 2]) {
    await service.post("/v1/events", EVENT);
    await shell.waitForDeliveries("delivered", count);
  }
  expect(await service.stop()).toMatchObject({ code: 0, stderr: "" });
});

test("flags name the portal, allow embedding it, or disable it", async () => {
  const shell = createShell();
  const { url } = await shell.serve("--portal-name", "Acme Hooks", "--frame-ancestor", "https://app.example.com");
  const page = await fetch(`${url}/portal`);
  expect(await page.text()).toContain("Acme Hooks");
  expect(page.headers.get("content-security-policy")).toMatch(/frame-ancestors[^;]* https:\/\/app\.example\.com/);
  expect((await fetch(`${(await shell.serve("--no-portal")).url}/portal`)).status).toBe(404);
});

test("a port in use is reported, and portal links still point to the first service", async () => {
  const shell = createShell();
  const { url } = await shell.serve();
  const second = await shell.run("serve", "--port", new URL(url).port);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringMatching(/already in use.*--port/) });
  expect((await shell.runJson("portal")).url).toContain(`${url}/portal#`);
});

test("a worker finds serve's database and key, and its port has only the probes", async () => {
  const shell = await createInitializedShell();
  const receiver = await startReceiver();
  const { secret } = await shell.addEndpoint(receiver.url);
  await shell.runJson("send", "order.created", "--data", "{}");
  const worker = shell.start("worker", "--allow-private", "--port", "0");
  const url = await worker.waitForOutput(/"url":"([^"]+)"/);
  await shell.waitForDeliveries("delivered", 1);
  const [{ body, headers }] = receiver.requests as never as [{ body: string; headers: Record<string, string> }];
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "order.created" });

  const statuses = ["healthz", "readyz", "v1/endpoints", "portal"].map(
    async (path) => (await fetch(`${url}/${path}`)).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 200, 404, 404]);
  expect(await (await fetch(`${url}/metrics`)).text()).toContain(
    'hooklane_delivery_outcomes_total{outcome="delivered"} 1',
  );
  expect((await worker.stop()).code).toBe(0);
});

test("HOOKLANE_METRICS_KEY protects a worker's metrics", async () => {
  const key = "a-key-for-the-scraper";
  const shell = (await createInitializedShell()).with({ HOOKLANE_METRICS_KEY: key });
  const url = await shell.start("worker", "--port", "0").waitForOutput(/"url":"([^"]+)"/);
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  expect((await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${key}` } })).status).toBe(200);
});

describe.skipIf(!postgresUrl)("on PostgreSQL", () => {
  test("the other commands follow serve's --database and --schema with no flags", async () => {
    const shell = await createInitializedShell();
    const receiver = await startReceiver();
    const database = new URL(await createPostgresDatabase());
    database.password ||= "private-password";
    const service = await shell.serve("--database", database.href, "--schema", "hooks", "--allow-private");
    await shell.addEndpoint(receiver.url);
    await shell.runJson("send", "order.created", "--data", "{}");
    await shell.waitForDeliveries("delivered", 1);
    const { stdout } = await service.stop();
    expect(stdout).toMatch(/Events in \S+hooklane.db remain there/);
    expect(stdout).not.toContain(`${database.password}@`);
  });

  test("a service that is configured by its environment writes no file", async () => {
    const shell = createShell().with({
      DATABASE_URL: await createPostgresDatabase(),
      HOOKLANE_OPERATOR_KEY: "an-operator-key-of-some-length",
      HOOKLANE_ENCRYPTION_KEY: generateEncryptionKey(),
      NODE_ENV: "production",
    });
    expect(await shell.run("serve", "--port", "0", "--no-migrate")).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("hooklane migrate"),
    });
    const service = await shell.serve();
    expect((await service.post("/v1/events", EVENT)).status).toBe(202);
    expect(existsSync(shell.path(".hooklane"))).toBe(false);
  });
});
