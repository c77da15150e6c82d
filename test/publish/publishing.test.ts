import { type } from "arktype";
import Sqlite from "better-sqlite3";
import { EventValidationError, rawJson } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import pg from "pg";
import * as v from "valibot";
import { expect, onTestFinished } from "vitest";
import { z } from "zod";
import { CITUS_URL } from "../support/citus.ts";
import { onEachDatabase, onPostgres, onSqlite, STORES } from "../support/fixtures.ts";
import { SHARD_COUNT } from "../support/selected-databases.ts";

const event = { type: "order.created", data: { id: "o1" } };
const keyedEvent = { ...event, idempotencyKey: "k" };
const listStoredIds = async (hooks) => (await hooks.events.list()).items.map(({ id }) => id).sort();

onEachDatabase((test) => {
  test("an event exists exactly when its transaction commits", async ({ hooks, receiver, database }) => {
    await hooks.endpoints.create({ url: receiver.url });
    const rolledBack = await database.begin();
    await hooks.send(event, { tx: rolledBack.tx });
    await rolledBack.rollback();
    const committed = await database.begin();
    const { id } = await hooks.send(event, { tx: committed.tx });
    expect(await hooks.events.get(id)).toBeNull();
    await committed.commit();
    await hooks.drain();
    expect(receiver.ids()).toEqual([id]);
    expect(await listStoredIds(hooks)).toEqual([id]);
  });

  test("neither an invalid event nor a duplicate key aborts the transaction", async ({ hooks, database }) => {
    const first = await hooks.send(keyedEvent);
    const { tx, commit } = await database.begin();
    await expect(hooks.send({ ...event, type: "a\0b" }, { tx })).rejects.toMatchObject({ code: "EVENT_VALIDATION" });
    expect(await hooks.send(keyedEvent, { tx })).toEqual({ id: first.id, reused: true });
    const second = await hooks.send(event, { tx });
    await commit();
    expect(await listStoredIds(hooks)).toEqual([first.id, second.id].sort());
  });

  test("a key is scoped by tenant and type, and broadcasts have a separate scope", async ({ hooks }) => {
    const sendAll = () =>
      Promise.all([
        hooks.send(keyedEvent),
        hooks.send({ ...keyedEvent, tenantId: "a" }),
        hooks.send({ ...keyedEvent, tenantId: "b" }),
        hooks.send({ ...keyedEvent, type: "other" }),
        hooks.broadcast(keyedEvent),
      ]);
    const first = await sendAll();
    expect(first.map(({ reused }) => reused)).toEqual(Array(5).fill(false));
    expect(await sendAll()).toEqual(first.map(({ id }) => ({ id, reused: true })));
  });

  test("concurrent sends with one key store one event", async ({ hooks, open }) => {
    const other = await open();
    const results = await Promise.all([hooks, other, hooks, other].map((instance) => instance.send(keyedEvent)));
    expect(await listStoredIds(hooks)).toEqual([...new Set(results.map(({ id }) => id))]);
    expect(results.filter(({ reused }) => !reused)).toHaveLength(1);
  });

  test("sendMany stores all or nothing, and names the invalid event", async ({ hooks }) => {
    await expect(hooks.sendMany([event, { type: "t", data: { n: Number.NaN } }])).rejects.toThrow("1.data.n: is NaN");
    expect(await listStoredIds(hooks)).toEqual([]);
    const [first, second, third] = await hooks.sendMany([keyedEvent, event, keyedEvent]);
    expect(third).toEqual({ id: first.id, reused: true });
    expect(await listStoredIds(hooks)).toEqual([first.id, second.id].sort());
    expect(await hooks.sendMany([])).toEqual([]);
  });

  test("an event that the database rejects fails alone in its group", async ({ hooks, database }) => {
    await database.query(
      database.dialect !== "sqlite"
        ? "alter table hooklane.events add check (type <> 'bad')"
        : "create trigger reject_bad before insert on hooklane.events when new.type = 'bad' begin select raise(abort, 'no'); end",
    );
    const results = await Promise.allSettled(["a", "b", "bad", "c", "d"].map((type) => hooks.send({ type, data: {} })));
    expect(results.map(({ status }) => status === "fulfilled")).toEqual([true, true, false, true, true]);
    expect(await listStoredIds(hooks)).toHaveLength(4);
  });

  test("bodies with special characters and numbers arrive unchanged, on every attempt", async ({
    hooks,
    receiver,
    clock,
  }) => {
    await hooks.endpoints.create({ url: receiver.url, ordered: true });
    const data = {
      zz: 1,
      a: "é漢😀",
      nul: "\0",
      half: "\ud83d",
      literal: "\\u0000",
      unit: "\x1f",
      big: "😀".repeat(5_000),
    };
    const body = '{ "id":9007199254740993,\r\n\t"a":1.0}';
    const sent = await hooks.sendMany([
      { type: "t", data },
      { type: "t", body },
      { type: "t", data: rawJson("[18446744073709551615]") },
    ]);
    receiver.replyWith(500, 204, 500, 204, 500, 204);
    for (let round = 0; round < 4; round++) await hooks.drain().then(() => clock.advance("1m"));

    const bodies = receiver.requests.map((request) => request.body);
    expect(receiver.ids()).toEqual(sent.flatMap(({ id }) => [id, id]));
    expect([bodies[1], bodies[3], bodies[5]]).toEqual([bodies[0], bodies[2], bodies[4]]);
    expect(bodies[0]).toContain(`"data":${JSON.stringify(data)}}`);
    expect(bodies[2]).toBe(body);
    expect(bodies[4]).toContain('"data":[18446744073709551615]}');
  });
});

onSqlite((test) => {
  const cyclicData: Record<string, unknown> = {};
  cyclicData.self = cyclicData;
  const createNestedArray = (levels: number) => Array.from({ length: levels }).reduce((inner) => [inner], 1);
  const exponentialTree = Array.from({ length: 50 }).reduce((inner) => [inner, inner], 1);

  test.for([
    [{ data: { a: [{ n: 1n }] } }, "EVENT_VALIDATION", "data.a.0.n: is a BigInt"],
    [{ data: { n: Number.POSITIVE_INFINITY } }, "EVENT_VALIDATION", "data.n: is Infinity"],
    [{ data: cyclicData }, "EVENT_VALIDATION", "data.self: is a cycle"],
    [{ data: { m: new Map() } }, "EVENT_VALIDATION", "data.m: is a Map"],
    [{ data: [new Set()] }, "EVENT_VALIDATION", "data.0: is a Set"],
    [{ data: [undefined] }, "EVENT_VALIDATION", "data.0: is undefined"],
    [{ data: { at: new Date("never") } }, "EVENT_VALIDATION", "data.at: is an invalid date"],
    [{ data: undefined }, "EVENT_VALIDATION", "data: is missing"],
    [{ body: "{}" }, "EVENT_VALIDATION", "body: cannot be combined with data"],
    [{ data: undefined, body: "{oops" }, "EVENT_VALIDATION", "body: must be JSON"],
    [{ data: undefined, body: '"\ud83d"' }, "EVENT_VALIDATION", "surrogate"],
    [{ data: rawJson('1,"type":"forged"') }, "EVENT_VALIDATION", "data: must be JSON"],
    [{ type: "" }, "EVENT_VALIDATION", "type: must not be empty"],
    [{ type: "é".repeat(128) }, "EVENT_VALIDATION", "type: must be at most 255 bytes"],
    [{ tenantId: "" }, "EVENT_VALIDATION", "tenantId: must not be empty"],
    [{ tenantId: undefined }, "EVENT_VALIDATION", "tenantId"],
    [{ idempotencyKey: "\ud83d" }, "EVENT_VALIDATION", "idempotencyKey: must not contain"],
    [{ endpointIds: ["nope"] }, "EVENT_VALIDATION", "endpointIds.0"],
    [{ ttl: "soon" }, "EVENT_VALIDATION", "ttl: must be milliseconds"],
    [{ tenant: "a" }, "EVENT_VALIDATION", "tenant"],
    [{ data: "é".repeat(2 * 1024 * 1024) }, "LIMIT_EXCEEDED", "larger than 4194304 bytes"],
    [{ data: exponentialTree }, "LIMIT_EXCEEDED", "larger than"],
    [{ data: createNestedArray(65) }, "LIMIT_EXCEEDED", "nested more than 64"],
    [{ data: undefined, body: "[".repeat(1e5) + "]".repeat(1e5) }, "LIMIT_EXCEEDED", "nested more than 64"],
  ])("invalid event %# is rejected with its cause", async ([fields, code, message], { hooks }) => {
    await expect(hooks.send({ ...event, ...fields })).rejects.toMatchObject({
      code,
      message: expect.stringContaining(message),
    });
    expect(await listStoredIds(hooks)).toEqual([]);
  });

  test.for([
    ["zod", z.object({ id: z.string() })],
    ["valibot", v.object({ id: v.string() })],
    ["arktype", type({ id: "string" })],
    ["asynchronous zod", z.object({ id: z.string().refine(async () => true) })],
  ])("a schema of %s validates only its own type", async ([, schema], { open }) => {
    const hooks = await open({ events: { "order.created": schema } });
    for (const content of [{ data: { id: 1 } }, { body: '{"data":{"id":1}}' }]) {
      const error = await hooks.send({ type: "order.created", ...content }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(EventValidationError);
      expect(error).toMatchObject({ code: "EVENT_VALIDATION", issues: [{ path: "data.id" }] });
    }
    expect(await listStoredIds(hooks)).toEqual([]);
    await hooks.sendMany([event, { type: "constructor", data: { id: 1 } }]);
    expect(await listStoredIds(hooks)).toHaveLength(2);
  });

  test("what a schema strips is not sent", async ({ open }) => {
    const hooks = await open({ events: { t: z.object({ id: z.string() }) } });
    const { id } = await hooks.send({ type: "t", data: { id: "u1", passwordHash: "x" } });
    expect(JSON.parse((await hooks.events.get(id)).body).data).toEqual({ id: "u1" });
  });

  test("redaction keeps large integers, and does not modify the caller's object", async ({ open }) => {
    const hooks = await open({ redact: { data: (data) => Object.assign(data, { email: undefined }) } });
    const data = { email: "a@b.test", n: 1 };
    const text = '{"email":"a@b.test","n":9007199254740993}';
    const sent = await hooks.sendMany(
      [{ data }, { data: rawJson(text) }, { body: `{"data":${text}}` }].map((content) => ({ type: "t", ...content })),
    );
    const bodies = await Promise.all(sent.map(async ({ id }) => (await hooks.events.get(id)).body));
    expect(bodies.map((body) => body.split('"data":')[1])).toEqual([
      '{"n":1}}',
      '{"n":9007199254740993}}',
      '{"n":9007199254740993}}',
    ]);
    expect(data.email).toBe("a@b.test");
  });

  test("on the app's handle, the engine and plain sends wait for its transaction to end", async ({
    open,
    receiver,
  }) => {
    const db = new Sqlite(":memory:");
    const hooks = await open({ store: sqlite(db) });
    await hooks.endpoints.create({ url: receiver.url });
    db.exec("begin");
    hooks.sendSync(event, { tx: db });
    const sendWithoutTx = hooks.send(event);
    expect(await hooks.drain({ deadline: 100 })).toMatchObject({ complete: false });
    db.exec("rollback");
    const { id } = await sendWithoutTx;
    await hooks.drain();
    expect(receiver.ids()).toEqual([id]);
  });

  test("a lock held by another connection does not block the event loop", async ({ hooks, database }) => {
    const { commit } = await database.begin();
    const sending = hooks.send(event);
    await new Promise((resolve) => setTimeout(resolve));
    await commit();
    expect(await sending).toMatchObject({ reused: false });
  });
});

onPostgres((test) => {
  test("sends that are in flight together share a commit", async ({ hooks, database }) => {
    await Promise.all(Array.from({ length: 50 }, () => hooks.send(event)));
    expect(await database.query("select count(distinct xid::text)::int as commits from hooklane.outbox")).toEqual([
      { commits: 1 },
    ]);
  });

  test.for(["commit", "rollback"])(
    "a key locked by an open transaction delays no other send (%s)",
    async (end, { open, database }) => {
      const hooks = await open({ store: STORES.postgres(database.location, { poolSize: 1 }) });
      const transaction = await database.begin();
      const original = await hooks.send(keyedEvent, { tx: transaction.tx });
      const blocked = hooks.send(keyedEvent);
      await Promise.all([hooks.send(event), hooks.send({ ...event, idempotencyKey: "another" })]);
      await hooks.send(event);
      await transaction[end]();
      expect(await blocked).toEqual(
        end === "commit"
          ? { id: original.id, reused: true }
          : { id: expect.not.stringContaining(original.id), reused: false },
      );
    },
  );

  test.for([{}, { tenantId: "a" }])(
    "two transactions with one key both get its id (%j)",
    async (tenant, { hooks, database }) => {
      const [firstTransaction, secondTransaction] = [await database.begin(), await database.begin()];
      const first = await hooks.send({ ...keyedEvent, ...tenant }, { tx: firstTransaction.tx });
      const second = hooks.send({ ...keyedEvent, ...tenant }, { tx: secondTransaction.tx });
      await expect
        .poll(() =>
          database.query(
            "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
          ),
        )
        .toHaveLength(1);
      await firstTransaction.commit();
      expect(await second).toEqual({ id: first.id, reused: true });
      expect((await secondTransaction.tx.query("commit")).command).toBe("COMMIT");
    },
  );

  // On Citus, a node takes its snapshot at the transaction's first statement there.
  test.skipIf(CITUS_URL)("a serialisation failure reaches the caller unchanged", async ({ hooks, database }) => {
    const { tx } = await database.begin();
    await tx.query("set transaction isolation level repeatable read; select 1");
    await hooks.send(keyedEvent);
    const error = await hooks.send(keyedEvent, { tx }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(pg.DatabaseError);
    expect(error.code).toBe("40001");
  });

  test("a transaction that publishes or changes an endpoint locks no lane and sends no NOTIFY", async ({
    hooks,
    database,
    receiver,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    // The first send of a sharded instance also reads the version of the event types.
    if (SHARD_COUNT) await hooks.send(event);
    const { tx } = await database.begin();
    const statements: string[] = [];
    const query = tx.query.bind(tx);
    onTestFinished(() => void delete tx.query);
    tx.query = (text, values) => statements.push(text) && query(text, values);
    await hooks.send(event, { tx });
    expect(statements).toHaveLength(1);
    await hooks.endpoints.pause(id, { tx });
    expect(statements.join()).not.toMatch(/notify/i);
    expect(await database.query("select 1 from hooklane.lanes for update nowait")).toHaveLength(1);
  });
});
