import { db, hooks } from "./database.ts";

await db.execute("create table if not exists orders (id text primary key, total integer not null)");
await hooks.migrate();
await db.$client.end();
