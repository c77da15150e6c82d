import { createHandler } from "hooklane/http";
import { expect, vi } from "vitest";
import { createClient, listen, OPERATOR_KEY } from "../http/support.ts";
import { onEachDatabase, onEachServer, type TestDatabase } from "../support/fixtures.ts";
import { interceptStore } from "../support/intercept-store.ts";
import { listTableNames } from "../support/table-names.ts";

const TENANT = "leaving-tenant";

const DELETION_ENTRY = { table: "audit_entries", row: { action: "tenant.deleted", tenant: TENANT, actor: "library" } };

/** Every row of every table, so that a table added later is covered too. */
async function dumpRows(database: TestDatabase) {
  const rows: { table: string; row: Record<string, unknown> }[] = [];
  for (const name of await listTableNames(database)) {
    for (const row of await database.query(`select * from hooklane.${name}`)) rows.push({ table: String(name), row });
  }
  return rows;
}

/** Finds the rows that contain the text "leaving" or one of `ids`, or that refer to a missing row. */
async function findRemainingRows(database: TestDatabase, ids: string[] = []) {
  const rows = await dumpRows(database);
  const collectKeys = (table: string, column: string) =>
    new Set(rows.filter((entry) => entry.table === table).map(({ row }) => String(row[column])));
  const references = Object.entries({
    endpoint_key: collectKeys("endpoints", "key"),
    delivery_id: collectKeys("deliveries", "id"),
    event_seq: collectKeys("events", "seq"),
  });
  return rows.filter(({ row }) => {
    const columns = row.scope === "endpoint" ? { endpoint_key: row.scope_id } : row;
    const isOrphan = references.some(([column, keys]) => columns[column] && !keys.has(String(columns[column])));
    return isOrphan || ["leaving", ...ids].some((text) => JSON.stringify(row).includes(text));
  });
}

async function expectDeleted(database: TestDatabase, ids: string[] = []) {
  expect(await findRemainingRows(database, ids)).toMatchObject([DELETION_ENTRY]);
}

const createEvent = (tenantId = TENANT) => ({ tenantId, type: "order.created", data: { owner: tenantId } });

onEachDatabase((test) => {
  test("removes every row of the tenant, and nothing of another", async ({ open, database, receiver }) => {
    const hooks = await open({
      notices: { tenantId: "operator" },
      transforms: { wrap: ({ data }) => ({ wrapped: data }) },
    });
    await hooks.tenants.upsert({ id: TENANT, name: "leaving", externalId: "leaving-1", metadata: { plan: "leaving" } });
    await hooks.tenants.upsert({ id: "staying" });
    const create = (fields = {}) =>
      hooks.endpoints.create({ tenantId: TENANT, url: `${receiver.url}/leaving`, ...fields });
    const endpoints = [await create({ transform: "wrap" }), await create({ state: "paused" }), await create()];
    receiver.replyWith(400);
    const failed = await hooks.send({ ...createEvent(), subject: "leaving-user", idempotencyKey: "leaving-key" });
    await hooks.drain();
    await hooks.endpoints.delete(endpoints[2].id);
    const notices = await hooks.events.list({ type: "hooklane.delivery.failed" });
    expect(notices.items).toHaveLength(2);

    receiver.replyWith(204);
    await hooks.endpoints.create({ tenantId: "staying", url: receiver.url });
    await hooks.send(createEvent("staying"));
    const broadcast = await hooks.broadcast({ type: "news", data: {} });
    await hooks.drain();
    await hooks.send(createEvent());
    const retainedTenant = hooks.tenant("staying");
    const readOtherTenant = () =>
      Promise.all([retainedTenant.endpoints.list(), retainedTenant.events.list(), retainedTenant.deliveries.list()]);
    const before = await readOtherTenant();
    const ids = [failed.id, ...endpoints.map(({ id }) => id)];
    expect((await findRemainingRows(database, ids)).map(({ table }) => table)).toEqual(
      expect.arrayContaining(["tenants", "events", "attempts", "transformed_bodies", "delivery_stats", "outbox"]),
    );

    expect(await hooks.tenants.delete(TENANT)).toEqual({
      complete: true,
      endpointsDeleted: 2,
      eventsDeleted: 2,
      deliveriesDeleted: 5,
    });
    await expectDeleted(database, ids);
    expect(await readOtherTenant()).toEqual(before);
    expect(await hooks.events.get(broadcast.id)).toMatchObject({ body: expect.stringContaining("news") });
    expect(await hooks.stats()).toMatchObject({ attempts: 2, delivered: 2, failed: 0 });
    expect(await hooks.tenants.delete(TENANT)).toMatchObject({ complete: true, eventsDeleted: 0 });
  });

  test("another replica rejects the tenant's token and key", async ({ hooks, open, database, receiver }) => {
    const handler = createHandler(await open(), { operatorKey: OPERATOR_KEY });
    const base = await listen(handler.node);
    const { token } = await handler.createToken({ tenantId: TENANT, actor: "leaving-user" });
    const { key } = await hooks.apiKeys.create({ name: "leaving-key", scopes: ["manage"], tenantId: TENANT });
    const otherKey = await hooks.apiKeys.create({ name: "other", scopes: ["manage"], tenantId: "staying" });
    const createEndpoint = async (credential: string) =>
      (await createClient(base, credential)("POST /v1/endpoints", { url: receiver.url })).status;
    const createEndpoints = () => Promise.all([token, key, otherKey.key].map(createEndpoint));
    expect(await createEndpoints()).toEqual([201, 201, 201]);
    await hooks.tenants.delete(TENANT);
    expect(await createEndpoints()).toEqual([401, 401, 201]);
    await expectDeleted(database);
  });

  test("works under two workers and concurrent publishing", async ({ open, database, receiver, logs }) => {
    const [hooks, replica] = [await open(), await open()];
    await hooks.endpoints.create({ tenantId: "staying", url: receiver.url });
    for (const state of ["active", "active", "paused"] as const) {
      await hooks.endpoints.create({ tenantId: TENANT, url: `${receiver.url}/leaving`, state });
    }
    await hooks.sendMany(Array.from({ length: 600 }, () => createEvent()));
    await Promise.all([hooks.start(), replica.start()]);
    await vi.waitFor(() => expect(receiver.requests.length).toBeGreaterThan(20), 20_000);

    let isDeleting = true;
    let expectedCount = 0;
    const publishing = (async () => {
      for (let round = 0; isDeleting && round < 2_000; round++) {
        await replica.sendMany([createEvent(), createEvent("staying")]);
        await replica.broadcast({ type: "news", data: {} });
        expectedCount += 2;
      }
    })();
    const result = await hooks.tenants.delete(TENANT);
    isDeleting = false;
    await publishing;
    expect(result.complete).toBe(true);

    // A router that still cached a subscription of the tenant would create a delivery of this broadcast.
    await replica.broadcast({ type: "news", data: {} });
    await vi.waitFor(async () => expect((await hooks.stats()).delivered).toBe(expectedCount + 1), 20_000);
    await Promise.all([hooks.stop(), replica.stop()]);
    expect((await hooks.stats({ tenantId: "staying" })).delivered).toBe(expectedCount + 1);
    // Only events that were published at the end of the deletion remain. They belong to a new tenant with that id.
    const remainingTables = (await findRemainingRows(database)).map(({ table }) => table);
    expect(remainingTables.filter((table) => table !== "events")).toEqual(["audit_entries"]);
    await hooks.tenants.delete(TENANT);
    await expectDeleted(database);
    expect(logs).toEqual([]);
  });

  test("waits for a stalled router that has cached the tenant's endpoints", async ({ open, database, receiver }) => {
    const openIntercepted = (beforeStatement: () => unknown) => {
      const store = interceptStore(database.store(), async (_name, run) => {
        await beforeStatement();
        return run();
      });
      return open({ store });
    };
    const stall = Promise.withResolvers<void>();
    let isStalled = false;
    let statementCount = 0;
    const worker = await openIntercepted(() => isStalled && stall.promise);
    // A deletion that does not wait needs fewer statements than this.
    const hooks = await openIntercepted(() => isStalled && ++statementCount === 50 && stall.resolve());
    await hooks.endpoints.create({ tenantId: TENANT, url: receiver.url });
    // The router would discard its cache anyway if the latest revision that it knows were deleted.
    await hooks.endpoints.create({ tenantId: "staying", url: receiver.url, types: ["other"] });
    await worker.start();
    await hooks.broadcast({ type: "news", data: {} });
    await vi.waitFor(async () => expect((await hooks.stats()).delivered).toBe(1), 20_000);

    isStalled = true;
    expect(await hooks.tenants.delete(TENANT).finally(stall.resolve)).toMatchObject({ complete: true });
    await hooks.broadcast({ type: "news", data: {} });
    await vi.waitFor(async () => expect((await hooks.health()).backlog.unrouted).toBe(0), 20_000);
    await expectDeleted(database);
  });

  test("the response of a request that was in flight is not stored", async ({ open, database, logs }) => {
    const [started, response] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const post = async () => {
      started.resolve();
      await response.promise;
      return { success: false, statusCode: 400, body: "leaving", latencyMs: 1 };
    };
    const hooks = await open({ httpClient: { post }, notices: { tenantId: "operator" } });
    await hooks.endpoints.create({ tenantId: TENANT, url: "http://127.0.0.1/leaving" });
    await hooks.send(createEvent());
    await hooks.start();
    await started.promise;
    expect(await hooks.tenants.delete(TENANT)).toMatchObject({ complete: true });
    response.resolve();
    await hooks.stop();
    await expectDeleted(database);
    expect(logs).toEqual([]);
  });

  test("a worker finishes a deletion that was interrupted at any statement", async ({
    open,
    database,
    receiver,
    clock,
  }) => {
    let remainingStatements = Infinity;
    const store = interceptStore(database.store(), (_name, run) =>
      remainingStatements-- > 0 ? run() : Promise.reject(new Error("crash")),
    );
    const interrupted = await open({ store });
    await interrupted.endpoints.list();
    const { shardCount } = store;
    // Two statements delete the credentials and one for each shard records the deletion. PostgreSQL first checks the count.
    const firstStatementCount = shardCount === undefined ? 3 : 3 + shardCount;
    const hooks = await open();
    let interruptionCount = 0;
    for (let statementCount = firstStatementCount; ; statementCount += 2 * (shardCount ?? 1), interruptionCount++) {
      // The id is usable again after each deletion.
      await hooks.endpoints.create({ tenantId: TENANT, url: `${receiver.url}/leaving` });
      await hooks.send(createEvent());
      expect(await hooks.drain()).toMatchObject({ delivered: 1 });
      remainingStatements = statementCount;
      const result = await interrupted.tenants.delete(TENANT).catch(({ message }) => message);
      await clock.advance("2s");
      if (result === "crash") await hooks.drain();
      await expectDeleted(database);
      if (result !== "crash") break;
    }
    expect(interruptionCount).toBeGreaterThan(8);
    expect(await hooks.stats()).toMatchObject({ attempts: 0, delivered: 0 });
  });

  test("an empty or missing id is rejected, and events without a tenant are kept", async ({ hooks }) => {
    await hooks.send({ type: "order.created", data: {} });
    for (const id of ["", null, undefined, " acme"]) {
      await expect(hooks.tenants.delete(id)).rejects.toMatchObject({ code: "INVALID_INPUT" });
    }
    expect((await hooks.events.list()).items).toHaveLength(1);
  });
});

onEachServer((test) => {
  test("an event that commits after the deletion is not delivered", async ({ hooks, database, receiver, logs }) => {
    await hooks.endpoints.create({ tenantId: TENANT, url: receiver.url });
    await hooks.start();
    const { tx, commit } = await database.begin();
    await hooks.broadcast({ type: "news", data: {} }, { tx });
    await hooks.tenants.delete(TENANT);
    await commit();
    await vi.waitFor(async () => expect((await hooks.health()).backlog.unrouted).toBe(0), 20_000);
    await expectDeleted(database);
    expect(logs).toEqual([]);
  });
});
