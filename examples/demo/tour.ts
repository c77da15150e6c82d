import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { createHooklane, generateEncryptionKey, type Hooklane } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { createOrder, events } from "./catalogue.ts";
import { ACCEPTED, addReceiver, type EventHandler, UNAVAILABLE } from "./receiver.ts";

type Hooks = Hooklane<typeof events>;

const DELIVERY_TIMEOUT_MS = 45_000;

class CardDeclined extends Error {}

/** Returns the ids of the events that were committed. */
function placeOrders(db: Sqlite.Database, hooks: Hooks): string[] {
  const placeOrder = db.transaction((number: number, declined: boolean): string => {
    const order = createOrder(number);
    db.prepare("insert into orders (id, total) values (?, ?)").run(order.id, order.total);
    const { id } = hooks.sendSync({ tenantId: "acme", type: "order.created", data: order }, { tx: db });
    if (declined) throw new CardDeclined();
    return id;
  });

  return [1001, 1002, 1003, 1004].flatMap((number) => {
    try {
      const id = placeOrder(number, number === 1002);
      console.log(`   ord_${number}  committed, with event ${id}`);
      return [id];
    } catch (error) {
      if (!(error instanceof CardDeclined)) throw error;
      console.log(`   ord_${number}  rolled back after publishing: the card was declined`);
      return [];
    }
  });
}

/** Fails the first request, and appends the id of each accepted event to `accepted`. */
function createFailOnceHandler(accepted: string[]): EventHandler {
  let requestCount = 0;
  return ({ id }) => {
    const response = ++requestCount === 1 ? UNAVAILABLE : ACCEPTED;
    if (response === ACCEPTED) accepted.push(id);
    console.log(`   ${id}  signature verified, answered ${response.status}`);
    return response;
  };
}

async function deliverAll(hooks: Hooks): Promise<void> {
  const deadline = Date.now() + DELIVERY_TIMEOUT_MS;
  hooks.on("delivery.retry_scheduled", ({ eventId }) => console.log(`   ${eventId}  will be retried in a second`));
  await hooks.start();
  for (;;) {
    const { backlog } = await hooks.health();
    if (backlog?.unrouted === 0 && backlog.pending === 0) return;
    assert(Date.now() < deadline, "The deliveries did not finish in time.");
    await sleep(100);
  }
}

/** Returns each delivery's status and responses. */
async function printHistory(hooks: Hooks): Promise<string[]> {
  const outcomes: string[] = [];
  for (const { id, eventId, eventType, status } of (await hooks.deliveries.list()).items.reverse()) {
    const attempts = await hooks.deliveries.attempts(id);
    const responses = attempts.map(({ responseStatus, latencyMs }) => `${responseStatus} in ${latencyMs} ms`);
    console.log(`   ${eventId}  ${eventType}  ${status}  ${responses.join(", then ")}`);
    outcomes.push([status, ...attempts.map(({ responseStatus }) => responseStatus)].join(" "));
  }
  return outcomes;
}

/** Follows events from a transaction to a verified delivery. Throws if a result differs from the printed text. */
export async function runTour(): Promise<void> {
  const db = new Sqlite(":memory:").exec("create table orders (id text primary key, total integer not null)");
  const hooks = createHooklane({
    store: sqlite(db),
    events,
    encryptionKeys: [generateEncryptionKey()],
    retry: { delays: ["1s"], jitter: false },
    network: { allowPrivate: true },
  });
  await hooks.migrate();
  const accepted: string[] = [];
  const receiver = await addReceiver(hooks, { tenantId: "acme", types: ["order.*"] }, createFailOnceHandler(accepted));

  try {
    console.log("1. Each order is saved and published in one SQLite transaction");
    const committed = placeOrders(db, hooks);
    console.log("\n2. A worker delivers them to a local receiver, which fails once");
    await deliverAll(hooks);
    console.log("\n3. The history");
    const outcomes = await printHistory(hooks);

    assert.deepEqual(db.prepare("select id from orders").pluck().all().sort(), ["ord_1001", "ord_1003", "ord_1004"]);
    assert.equal((await hooks.events.list()).items.length, committed.length, "The rollback left an event behind.");
    assert.deepEqual(accepted.sort(), committed.sort());
    assert.deepEqual(outcomes.sort(), ["delivered 200", "delivered 200", "delivered 503 200"]);
    console.log("\nEvery committed order arrived. The one that was rolled back left no event.");
  } finally {
    await hooks.close();
    receiver.close().closeAllConnections();
    db.close();
  }
}
