import { postgres } from "hooklane/postgres";
import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { changeUrl, listCitusServers, locateSchema, moveSchema, queryServer } from "../../../../support/citus.ts";
import { createTestApi } from "../../../../support/fixtures.ts";

const test = createTestApi("postgres");

const event = { type: "order.created", data: {} };

test("a write takes part in a two-phase commit only in a caller's transaction", async ({
  open,
  database,
  receiver,
}) => {
  const options = "-c citus.log_remote_commands=on -c client_min_messages=notice";
  const pool = new pg.Pool({ connectionString: database.location, max: 2, options }).on("error", () => {});
  onTestFinished(() => pool.end());
  let preparedCount = 0;
  pool.on("connect", (client) =>
    client.on("notice", ({ message }) => (preparedCount += Number(message.includes("issuing PREPARE TRANSACTION")))),
  );
  const hooks = await open({ store: postgres(pool, { shards: 1 }) });
  await database.query("create table orders (id integer)");
  const writes = [
    (options) => hooks.endpoints.create({ url: receiver.url }, options),
    (options) => hooks.send(event, options),
  ];

  for (const write of writes) await write(undefined);
  expect(preparedCount).toBe(0);
  for (const [index, write] of writes.entries()) {
    const tx = await pool.connect();
    await tx.query("begin");
    await write({ tx });
    await tx.query("insert into orders values (1); commit").finally(() => tx.release());
    expect(preparedCount).toBe(index + 1);
  }
});

test("no event overtakes one whose transaction is still prepared on its node", async ({
  hooks,
  database,
  receiver,
  logs,
}) => {
  await hooks.endpoints.create({ url: receiver.url, ordered: true });
  await hooks.drain();
  const first = await hooks.send(event);
  const [{ seq, outbox }] = await database.query(`select seq, hooklane.add_shard_ids('"hooklane".outbox') as outbox
    from hooklane.outbox`);
  await database.query("delete from hooklane.outbox");
  const nodeUrl = changeUrl(database.location, (await locateSchema(database.location, "hooklane")).current);
  const transactionName = `'${new URL(nodeUrl).pathname}'`;
  await queryServer(
    nodeUrl,
    `begin; insert into ${outbox} (seq, stream) values (${seq}, ''); prepare transaction ${transactionName}`,
  );
  const second = await hooks.send(event);
  try {
    await hooks.start();
    await expect.poll(() => logs.join("\n") + receiver.ids()).toMatch(new RegExp(`prepared transaction|${second.id}`));
  } finally {
    await queryServer(nodeUrl, `commit prepared ${transactionName}`);
  }
  await receiver.waitFor(2);
  expect(receiver.ids()).toEqual([first.id, second.id]);
});

test("a transaction that is prepared and waits for another node delays no other event", async ({
  hooks,
  database,
  receiver,
}) => {
  const { location } = database;
  await database.query(`create schema shop; create table shop.orders (id integer unique deferrable initially deferred);
    select citus_schema_distribute('shop')`);
  const { current, other } = await locateSchema(location, "hooklane");
  const [{ nodeport }] = await database.query(
    "select nodeport from citus_shards where table_name = 'shop.orders'::regclass",
  );
  if (nodeport === current.port) {
    await database.query(`select citus_schema_move('shop', '${other.host}', ${other.port}, 'block_writes')`);
  }
  await hooks.endpoints.create({ url: receiver.url });
  await hooks.start();
  // The deferred constraint makes PREPARE wait for `blocker` on the other node.
  const [blocker, waiter] = [await database.begin(), await database.begin()];
  for (const { tx } of [blocker, waiter]) await tx.query("insert into shop.orders values (1)");
  const late = await hooks.send(event, { tx: waiter.tx });
  const committed = waiter.commit();
  try {
    const prepared = "select from pg_prepared_xacts where database = current_database()";
    await expect.poll(() => queryServer(changeUrl(location, current), prepared)).toHaveLength(1);
    const early = await hooks.send(event);
    await expect.poll(() => receiver.ids()).toEqual([early.id]);
  } finally {
    await blocker.rollback();
    await committed;
  }
  await receiver.waitFor(2);
  expect(receiver.ids()[1]).toBe(late.id);
});

test("a transaction that commits late is routed", async ({ hooks, database, receiver }) => {
  await hooks.endpoints.create({ url: receiver.url });
  await hooks.start();
  const { tx, commit } = await database.begin();
  const late = await hooks.send(event, { tx });
  const early = await hooks.send(event);
  await receiver.waitFor(1);
  await commit();
  await receiver.waitFor(2);
  expect(receiver.ids()).toEqual([early.id, late.id]);
});

test.for(["auto", "block_writes"])(
  "events that are published through every server stay in order while their schema moves away and back (%s)",
  async (mode, { hooks, open, database, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, ordered: true });
    await hooks.start();

    const publishers = [];
    for (const server of await listCitusServers()) {
      publishers.push(await open({ store: postgres(changeUrl(database.location, server), { shards: 1 }) }));
    }
    const sentIds = [];
    async function sendThroughEachServer() {
      for (const publisher of publishers) sentIds.push((await publisher.send(event)).id);
    }
    for (let moveCount = 0; moveCount < 2; moveCount++) {
      let isMoving = true;
      const move = moveSchema(database.location, "hooklane", mode).finally(() => (isMoving = false));
      while (isMoving) await sendThroughEachServer();
      await move;
      await sendThroughEachServer();
    }
    await expect.poll(() => new Set(receiver.ids()).size).toBe(sentIds.length);
    expect([...new Set(receiver.ids())]).toEqual(sentIds);
  },
);

test("a worker can connect through the node of the schema and through another one", async ({
  hooks,
  open,
  database,
  receiver,
}) => {
  await hooks.endpoints.create({ url: receiver.url });

  for (const node of Object.values(await locateSchema(database.location, "hooklane"))) {
    const worker = await open({ store: postgres(changeUrl(database.location, node), { shards: 1 }) });
    await worker.send(event);
    expect(await worker.drain()).toMatchObject({ delivered: 1 });
  }
});

test("a move waits for an open transaction, and keeps its event", async ({ hooks, database, receiver }) => {
  await hooks.endpoints.create({ url: receiver.url });
  const { tx, commit } = await database.begin();
  const { id } = await hooks.send(event, { tx });
  const move = moveSchema(database.location, "hooklane", "block_writes");
  const waiting = `select from pg_locks where not granted and database = (select oid from pg_database where datname = current_database())`;
  await expect.poll(() => database.query(waiting)).not.toEqual([]);
  await commit();
  await move;
  await hooks.drain();
  expect(receiver.ids()).toEqual([id]);
});

test("ids keep rising after a move, even if the rows with the highest ones were deleted", async ({
  hooks,
  database,
  receiver,
}) => {
  await hooks.endpoints.create({ url: receiver.url });
  let previous = { seq: 0, id: 0 };
  for (let moveCount = 0; moveCount < 3; moveCount++) {
    await hooks.send(event);
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
    const [current] = await database.query("select event_seq::float as seq, id::float from hooklane.deliveries");
    expect(current.seq).toBeGreaterThan(previous.seq);
    expect(current.id).toBeGreaterThan(previous.id);
    previous = current;
    await database.query("delete from hooklane.attempts; delete from hooklane.deliveries; delete from hooklane.events");
    await moveSchema(database.location, "hooklane", "block_writes");
  }
});
