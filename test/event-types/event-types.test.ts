import pg from "pg";
import { expect, vi } from "vitest";
import * as z from "zod";
import { onEachDatabase, onPostgres, onSqlite, STORES } from "../support/fixtures.ts";
import { SHARD_COUNT } from "../support/selected-databases.ts";

const type = "order.created";
const schema = {
  type: "object",
  required: ["total"],
  properties: { total: { type: "number", multipleOf: 0.01 }, email: { type: "string", format: "email" } },
};

const matchIssueAt = (path: string, code = "EVENT_VALIDATION") => ({
  code,
  issues: expect.arrayContaining([expect.objectContaining({ path })]),
});

onEachDatabase((test) => {
  test("upsert, list, archive and delete", async ({ hooks: { eventTypes, audit } }) => {
    await eventTypes.upsert({ name: type, schema, example: { total: 1 }, metadata: { group: "orders" } });
    await eventTypes.upsert({ name: "user.created" });
    const updated = await eventTypes.upsert({ name: type, description: "An ORDER", example: null });
    expect(updated).toMatchObject({ schema, example: null, metadata: { group: "orders" }, validate: true });
    expect(await eventTypes.get(type)).toEqual(updated);
    const { nextCursor } = await eventTypes.list({ limit: 1 });
    expect((await eventTypes.list({ cursor: nextCursor })).items).toMatchObject([{ name: "user.created" }]);
    await eventTypes.archive(type);
    expect((await eventTypes.list({ search: "an order" })).items).toEqual([]);
    expect((await eventTypes.list({ search: "an order", includeArchived: true })).items).toHaveLength(1);
    expect(await eventTypes.upsert({ name: type })).toMatchObject({ archived: false, schema });
    expect([await eventTypes.delete(type), await eventTypes.delete(type)]).toEqual([true, false]);
    await expect(eventTypes.archive(type)).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect((await audit.list({ targetId: type })).items.map(({ action }) => action)).toEqual(
      ["deleted", "upserted", "archived", "upserted", "upserted"].map((verb) => `event_type.${verb}`),
    );
  });

  test("a change applies to the next publish of another instance", async ({ hooks, open }) => {
    const replica = await open();
    await replica.send({ type, data: {} });
    await hooks.eventTypes.upsert({ name: type, schema });
    const results = await Promise.allSettled([{}, { total: 19.99 }].map((data) => replica.send({ type, data })));
    expect(results).toMatchObject([{ reason: matchIssueAt("data.total") }, { status: "fulfilled" }]);
    const events = [{ total: 1 }, { total: 1, email: "x" }].map((data) => ({ type, data }));
    await expect(replica.sendMany(events)).rejects.toMatchObject(matchIssueAt("1.data.email"));
    await expect(replica.broadcast({ type, body: '{"data":{}}' })).rejects.toMatchObject(matchIssueAt("data.total"));
    await replica.send({ type, data: { total: 1, data: {} }, envelope: false });
    await hooks.eventTypes.upsert({ name: type, validate: false });
    await replica.send({ type, data: {} });
    expect((await hooks.events.list()).items).toHaveLength(4);
  });

  test("an invalid event leaves the caller's transaction usable", async ({ hooks, database }) => {
    await hooks.eventTypes.upsert({ name: type, schema });
    const { tx, commit } = await database.begin();
    await expect(hooks.send({ type, data: {} }, { tx })).rejects.toMatchObject(matchIssueAt("data.total"));
    const { id } = await hooks.send({ type, data: { total: 1 } }, { tx });
    await commit();
    expect((await hooks.events.list()).items).toMatchObject([{ id }]);
  });

  test("strictEvents accepts a stored type until it is archived", async ({ hooks, open }) => {
    const strict = await open({ strictEvents: true, events: { "user.created": z.object({}) } });
    const send = () => strict.send({ type, data: {} });
    await expect(send()).rejects.toMatchObject(matchIssueAt("type"));
    await hooks.eventTypes.upsert({ name: type });
    await send();
    await hooks.eventTypes.archive(type);
    await expect(send()).rejects.toThrow("is archived");
    await strict.send({ type: "user.created", data: {} });
  });
});

onSqlite((test) => {
  test("sendSync validates, and loads the validator synchronously", async ({ hooks, database }) => {
    await hooks.eventTypes.upsert({ name: type, schema });
    vi.resetModules();
    const store = (await import("hooklane/sqlite")).sqlite(database.location);
    const replica = (await import("hooklane")).createHooklane({ store });
    const { tx, commit } = await database.begin();
    expect(() => replica.sendSync({ type, data: {} }, { tx })).toThrow("data.total: is required");
    replica.sendSync({ type, data: { total: 1 } }, { tx });
    await commit();
    await replica.close();
    expect((await hooks.events.list()).items).toHaveLength(1);
  });

  test("an invalid schema or example is rejected by field, and nothing is stored", async ({ hooks }) => {
    const cases = [
      [{ schema: { type: "text" } }, "schema.type"],
      [{ schema: { pattern: "(" } }, "schema"],
      [{ schema: { $ref: "other.json" } }, "schema"],
      [{ schema: { $schema: "http://json-schema.org/draft-04/schema#" } }, "schema.$schema"],
      [{ schema, example: { total: "1" } }, "example.total"],
    ];
    for (const [fields, path] of cases) {
      await expect(hooks.eventTypes.upsert({ name: type, ...fields })).rejects.toMatchObject(
        matchIssueAt(path, "INVALID_INPUT"),
      );
    }
    expect(await hooks.eventTypes.get(type)).toBeNull();
  });

  test("each draft's keywords apply, and $async does not disable validation", async ({ hooks }) => {
    for (const schema of [
      { prefixItems: [{ type: "number" }], $async: true },
      { $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "number" }] },
      { $schema: "https://json-schema.org/draft/2019-09/schema", items: [{ type: "number" }] },
    ]) {
      await hooks.eventTypes.upsert({ name: type, schema });
      await hooks.send({ type, data: [1, "x"] });
      await expect(hooks.send({ type, data: ["x"] })).rejects.toMatchObject(matchIssueAt("data.0"));
    }
  });

  test("a pattern that backtracks exponentially is terminated", async ({ hooks }) => {
    await hooks.eventTypes.upsert({ name: type, schema: { type: "string", pattern: "^(a+)+$" } });
    await expect(hooks.send({ type, data: `${"a".repeat(60)}!` })).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
    expect(await hooks.send({ type, data: "aaa" })).toMatchObject({ reused: false });
  });
});

onPostgres((test) => {
  test("send({ tx }) uses only its own connection, and one statement unless the types changed", async ({
    hooks,
    open,
    database,
  }) => {
    const pool = new pg.Pool({ connectionString: database.location, max: 1 });
    const replica = await open({ store: STORES.postgres(pool) });
    // The first send of a sharded instance also reads the layout and the version of the event types.
    if (SHARD_COUNT) await replica.send({ type, data: {} });
    const client = await pool.connect();
    await client.query("begin");
    const query = vi.spyOn(client, "query");
    const countStatements = async () => {
      query.mockClear();
      await replica.send({ type, data: { total: 1 } }, { tx: client });
      return query.mock.calls.length;
    };
    expect(await countStatements()).toBe(1);
    await hooks.eventTypes.upsert({ name: type, schema });
    expect([await countStatements(), await countStatements()]).toEqual([3, 1]);
    await client.query("commit");
    client.release();
    await replica.close();
    await pool.end();
  });
});
