import { drizzle } from "drizzle-orm/node-postgres";
import { pgTable, text } from "drizzle-orm/pg-core";
import { postgres } from "hooklane/postgres";
import type { Setup } from "./contender.ts";
import { type HooklaneSender, openWithStore } from "./hooklane.ts";
import { APPLICATION_CONNECTIONS, createOrder, WORKER_CONNECTIONS } from "./orders.ts";

const orders = pgTable("orders", { id: text().primaryKey() });

export async function open(setup: Setup): Promise<HooklaneSender> {
  const db = drizzle({
    connection: { connectionString: setup.databaseUrl, max: APPLICATION_CONNECTIONS + WORKER_CONNECTIONS },
  });
  const sender = await openWithStore(postgres(db), setup);
  return {
    ...sender,
    sendWithOrder: (event) =>
      db.transaction(async (tx) => {
        await tx.insert(orders).values(createOrder());
        await sender.hooks.send(event, { tx });
      }),
  };
}
