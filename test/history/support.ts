import { readFile } from "node:fs/promises";
import type { Hooklane, Page, TenantApi } from "hooklane";
import type { TestDatabase } from "../support/fixtures.ts";
import { listTableNames } from "../support/table-names.ts";

export const ping = { type: "ping", data: {} };

export async function listAllPages<Item>(
  list: (page: { limit: number; cursor: string | null }) => Promise<Page<Item>>,
  limit = 2,
) {
  const items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page: Page<Item> = await list({ limit, cursor });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

/** Publishes an event, drains, and returns the event's id. */
export async function sendAndDrain(hooks: Hooklane, fields: object = {}) {
  const { id } = await hooks.send({ ...ping, ...fields });
  await hooks.drain();
  return id;
}

/** Returns the event's newest delivery. */
export async function getLatestDelivery(api: TenantApi, eventId: string) {
  return (await api.deliveries.list({ eventId })).items[0];
}

export function createNumberedEvents(count: number, fields: object = {}) {
  return Array.from({ length: count }, (_, n) => ({ type: "ping", data: { n }, ...fields }));
}

export async function countRows(database: TestDatabase, table: string) {
  return Number((await database.query(`select count(*) as total from hooklane.${table}`))[0].total);
}

/** Returns every row of every table. For SQLite it is the file itself, free pages included. */
export async function dumpDatabase(database: TestDatabase) {
  if (database.dialect === "sqlite") {
    await database.query("pragma wal_checkpoint(truncate)");
    return readFile(database.location, "latin1");
  }
  const rows = [];
  for (const tablename of await listTableNames(database)) {
    rows.push(await database.query(`select * from hooklane.${tablename}`));
  }
  return JSON.stringify(rows);
}
