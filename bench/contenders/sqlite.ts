import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import BetterSqlite3 from "better-sqlite3";
import { sqlite } from "hooklane/sqlite";
import type { OrderEvent, Setup } from "./contender.ts";
import { type HooklaneSender, openWithStore } from "./hooklane.ts";
import { CREATE_ORDERS, createOrder } from "./orders.ts";

/** Uses the application's handle, with the pragmas that Hooklane sets on its own handles. */
export async function open(setup: Setup): Promise<HooklaneSender> {
  const db = new BetterSqlite3(join(setup.directory, "bench.db"));
  db.exec(
    "pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = on; pragma temp_store = memory",
  );
  db.exec(CREATE_ORDERS);
  const sender = await openWithStore(sqlite(db), setup);
  const insertOrder = db.prepare("insert into orders (id) values (:id)");
  const commit = db.transaction((event: OrderEvent) => {
    insertOrder.run(createOrder());
    sender.hooks.sendSync(event, { tx: db });
  });
  // Each order simulates an HTTP request, which would arrive in a separate tick.
  return { ...sender, sendWithOrder: (event) => yieldToEventLoop().then(() => commit(event)) };
}
