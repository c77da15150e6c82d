import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { drizzle } from "drizzle-orm/postgres-js";
import { createHooklane } from "hooklane";
import { postgres } from "hooklane/postgres";
import connect from "postgres";

export const orders = pgTable("orders", {
  id: text().primaryKey(),
  total: integer().notNull(),
});

const url = process.env.DATABASE_URL;
if (!url) throw new Error("Set DATABASE_URL to a PostgreSQL database.");

// One connection for each instance of the function. Hooklane uses it too, and opens none of its own.
export const db = drizzle(connect(url, { max: 1, prepare: false }));

export const hooks = createHooklane({
  store: postgres(db),
  network: { allowPrivate: process.env.ALLOW_LOCAL_ENDPOINTS === "true" },
});
