import { generateSecret, importSvix } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { expect, test as unitTest } from "vitest";
import { getDefaultServerUrl } from "../../src/importing/svix/client.ts";
import { startSvixApi, verifySvixRequest } from "../http/svix/support.ts";
import { onEachDatabase, onSqlite } from "../support/fixtures.ts";
import { onEachImportTarget } from "./source-database.ts";
import { SVIX_TOKEN, startSvixServer } from "./svix-server.ts";

const createCounts = (counts) => ({ added: 0, updated: 0, unchanged: 0, skipped: 0, ...counts });
const runImport = (hooks, server, options = {}) =>
  importSvix(hooks, { token: SVIX_TOKEN, serverUrl: server.url, ...options });
const listProblems = ({ problems }) =>
  problems.map(({ kind, endpointId, eventType, applicationId }) => [kind, endpointId ?? eventType ?? applicationId]);

unitTest("the default server is in the token's region", () => {
  expect(getDefaultServerUrl("sk_a.eu")).toBe("https://api.eu.svix.com");
  expect(getDefaultServerUrl("a.b.example")).toBe("https://api.svix.com");
});

onSqlite((test) => {
  test("2,000 applications are imported twice, and every receiver verifies with its old secret", {
    timeout: 180_000,
  }, async ({ open, receiver }) => {
    const hooks = await open({ store: sqlite(":memory:") });
    const server = await startSvixServer();
    const sources = Array.from({ length: 2_000 }, (_, index) => {
      const application = server.addApplication({ uid: `customer-${index}` });
      return { ...application.fields, endpoint: server.addEndpoint(application, { url: `${receiver.url}/${index}` }) };
    });
    const progress = [];
    const added = createCounts({ added: 2_000 });
    const first = await runImport(hooks, server, { onProgress: ({ endpoints }) => progress.push(endpoints.added) });
    expect(first).toMatchObject({ complete: true, applications: added, endpoints: added, problems: [] });
    expect(progress).toEqual(Array.from({ length: 41 }, (_, index) => index * 50));
    const unchanged = createCounts({ unchanged: 2_000 });
    expect(await runImport(hooks, server)).toMatchObject({
      complete: true,
      applications: unchanged,
      endpoints: unchanged,
      problems: [],
    });

    const { svix } = await startSvixApi(hooks);
    for (let start = 0; start < sources.length; start += 50) {
      const send = ({ id, uid }, offset) =>
        svix.message.create(offset % 2 ? id : uid, { eventType: "order.created", payload: { index: start + offset } });
      await Promise.all(sources.slice(start, start + 50).map(send));
    }
    await hooks.drain();
    expect(new Set(receiver.requests.map(({ path }) => path)).size).toBe(2_000);
    expect(receiver.requests).toHaveLength(2_000);
    for (const request of receiver.requests) {
      const index = Number(request.path.slice(1));
      expect(verifySvixRequest(sources[index].endpoint.secret, request)).toEqual({ index });
    }
  });

  test("a 429 delays the import by its Retry-After, and a 503 is retried", async ({ hooks, receiver }) => {
    const server = await startSvixServer();
    server.addEndpoint(server.addApplication(), { url: receiver.url });
    server.injectStatus = (index) => ({ 1: 429, 3: 503 })[index];
    expect(await runImport(hooks, server)).toMatchObject({ complete: true, endpoints: { added: 1 } });
    expect(server.requests[2].time - server.requests[1].time).toBeGreaterThan(990);
  });

  test("a rejected token names the cause, and a signal ends a wait", async ({ hooks }) => {
    const server = await startSvixServer();
    await expect(runImport(hooks, server, { token: "wrong" })).rejects.toMatchObject({
      code: "SOURCE_UNAVAILABLE",
      message: expect.stringMatching(/401.*Check the token/),
    });
    await expect(runImport(hooks, server, { token: " " })).rejects.toMatchObject({ code: "INVALID_OPTION" });
    const pasted = { token: `Bearer ${SVIX_TOKEN}\n`, serverUrl: `${server.url}/api/v1/` };
    expect((await runImport(hooks, server, pasted)).complete).toBe(true);
    const controller = new AbortController();
    server.injectStatus = () => {
      controller.abort();
      return 429;
    };
    expect((await runImport(hooks, server, { signal: controller.signal })).complete).toBe(false);
  });
});

onEachDatabase((test) => {
  test("settings and ids are kept, and a dry run writes nothing", async ({ hooks, receiver }) => {
    const server = await startSvixServer();
    const schemas = { 1: { type: "object", required: ["id"] } };
    server.addEventType({ name: "a.old", archived: true });
    server.addEventType({ name: "order.created", description: "An order", deprecated: true, schemas });
    const application = server.addApplication({
      uid: "acme",
      name: "Acme",
      metadata: { plan: "pro" },
      throttleRate: 7,
    });
    const fields = {
      url: `${receiver.url}/a`,
      uid: "main",
      description: "CRM",
      eventTypes: ["order.created"],
      channels: ["eu"],
      metadata: { a: "b" },
    };
    const { id } = server.addEndpoint(application, fields, { headers: { "X-Region": "eu" } }).fields;
    server.addEndpoint(application, { url: receiver.url, disabled: true });

    const dryReport = await runImport(hooks, server, { dryRun: true });
    expect([
      (await hooks.tenants.list()).items,
      (await hooks.endpoints.list()).items,
      (await hooks.audit.list()).items,
    ]).toEqual([[], [], []]);
    expect(await runImport(hooks, server)).toEqual({ ...dryReport, dryRun: false });
    expect(dryReport).toMatchObject({
      applications: { added: 1 },
      eventTypes: { added: 2 },
      endpoints: { added: 2 },
      problems: [],
    });
    expect(await runImport(hooks, server)).toMatchObject({
      eventTypes: { unchanged: 2 },
      endpoints: { unchanged: 2 },
      problems: [],
    });
    expect((await hooks.audit.list({ action: "endpoint.imported" })).items).toHaveLength(2);

    const { svix } = await startSvixApi(hooks);
    expect(await svix.application.get("acme")).toMatchObject({ id: application.fields.id, metadata: { plan: "pro" } });
    expect(await svix.eventType.get("order.created")).toMatchObject({ deprecated: true, schemas });
    const endpoint = await svix.endpoint.get("acme", id);
    expect(endpoint).toMatchObject({ ...fields, id, throttleRate: 7, createdAt: new Date("2025-03-01T10:00:00.123Z") });
    expect(endpoint.metadata).toEqual({ a: "b" });
    expect((await svix.endpoint.patch("acme", "main", { metadata: {} })).id).toBe(id);
    for (const channels of [["eu"], ["us"]])
      await svix.message.create("acme", { eventType: "order.created", payload: {}, channels });
    await hooks.drain();
    expect(receiver.requests).toMatchObject([{ path: "/a", headers: { "x-region": "eu" } }]);
    expect((await svix.messageAttempt.listByEndpoint("acme", id)).data).toMatchObject([{ endpointId: id }]);
  });

  test("what cannot be imported is reported, and its endpoint queues messages", async ({ hooks, receiver }) => {
    const server = await startSvixServer({ isHosted: true });
    server.addEventType({ name: "beta", featureFlags: ["beta"] });
    const application = server.addApplication();
    const addEndpoint = (details, fields = {}) =>
      server.addEndpoint(application, { url: receiver.url, ...fields }, details).fields.id;
    const expected = [
      ["setting_dropped", "beta"],
      ["headers_hidden", addEndpoint({ sensitive: ["Authorization"] })],
      ["transformation", addEndpoint({ features: ["transformation"] })],
      ["setting_dropped", addEndpoint({ features: ["oauth"] })],
      ["setting_dropped", addEndpoint({ headers: { "webhook-key": "private" } })],
      ["setting_dropped", addEndpoint({}, { channelsQuery: "a AND b" })],
      ["skipped", addEndpoint({ secret: `whsec_${"=".repeat(32)}` })],
    ];
    const report = await runImport(hooks, server);
    expect(listProblems(report)).toEqual(expected);
    expect(report).toMatchObject({ complete: false, endpoints: { added: 5, skipped: 1 } });
    expect(JSON.stringify(report)).not.toContain("private");
    expect((await hooks.eventTypes.get("beta")).archived).toBe(true);

    await hooks.send({ tenantId: application.fields.id, type: "a", data: {} });
    await hooks.drain();
    expect(receiver.requests).toEqual([]);
    const [{ id }] = (await hooks.endpoints.list()).items;
    await hooks.endpoints.update(id, { headers: { authorization: "Bearer a" } });
    await hooks.endpoints.resume(id);
    expect(listProblems(await runImport(hooks, server))).toEqual(expected.toSpliced(1, 1));
    await hooks.drain();
    expect(receiver.requests).toMatchObject([{ headers: { authorization: "Bearer a" } }]);
  });

  test("a later run applies Svix's changes, and keeps Hooklane's", async ({ hooks, receiver }) => {
    const server = await startSvixServer();
    const [application, renamed] = [server.addApplication({ uid: "acme" }), server.addApplication()];
    const [rotated, edited, deleted, removed] = ["a", "b", "c", "d"].map((uid) =>
      server.addEndpoint(application, { url: `${receiver.url}/${uid}`, uid }),
    );
    await runImport(hooks, server);
    const { svix } = await startSvixApi(hooks);
    const oldSecret = rotated.secret;
    rotated.secret = generateSecret();
    rotated.fields.uid = "a2";
    edited.fields.description = "From Svix";
    await svix.endpoint.patch("acme", "b", { description: "From Hooklane" });
    await svix.endpoint.delete("acme", deleted.fields.id);
    application.endpoints.pop();
    const replacement = server.addEndpoint(application, { url: `${receiver.url}/new`, uid: "d" });
    await svix.application.patch("acme", { name: "From Hooklane" });
    Object.assign(renamed.fields, { name: "From Svix", updatedAt: new Date(Date.now() + 60_000).toISOString() });

    const report = await runImport(hooks, server);
    expect(report.endpoints).toEqual(createCounts({ added: 1, updated: 2, unchanged: 2 }));
    expect(listProblems(report)).toEqual([
      ["changed_in_both", application.fields.id],
      ["removed", removed.fields.id],
      ["changed_in_both", edited.fields.id],
    ]);
    expect((await svix.application.list()).data.map(({ name }) => name)).toEqual(["From Hooklane", "From Svix"]);
    expect((await svix.endpoint.get("acme", "d")).id).toBe(replacement.fields.id);
    expect((await svix.endpoint.get("acme", "a2")).id).toBe(rotated.fields.id);
    await svix.message.create("acme", { eventType: "a", payload: {} });
    await hooks.drain();
    expect(receiver.requests.map(({ path }) => path).sort()).toEqual(["/a", "/b", "/new"]);
    for (const secret of [oldSecret, rotated.secret])
      verifySvixRequest(
        secret,
        receiver.requests.find(({ path }) => path === "/a"),
      );
  });
});

onEachImportTarget((test) => {
  test("neither importer disables the other's endpoints", async ({
    source,
    runImport: runNestarcImport,
    hooks,
    receiver,
  }) => {
    const server = await startSvixServer();
    const application = server.addApplication();
    server.addEndpoint(application, { url: receiver.url });
    await source.insertEndpoint({ tenant_id: application.fields.id });
    await runImport(hooks, server);
    expect((await runNestarcImport()).problems).toEqual([]);
    expect((await runImport(hooks, server)).problems).toEqual([]);
    const { items } = await hooks.endpoints.list({ tenantId: application.fields.id });
    expect(items.map(({ state }) => state)).toEqual(["active", "active"]);
  });
});
