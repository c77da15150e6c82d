import { createShardNamespaces } from "../../src/store/dialects/postgres/namespace.ts";
import { hashTenantToShard } from "../../src/store/dialects/postgres/shard-layout.ts";
import { SHARD_COUNT } from "./selected-databases.ts";

type Row = Record<string, unknown>;

const SCHEMAS = createShardNamespaces("hooklane", SHARD_COUNT ?? 1).map(({ schema }) => schema);

export function getShardIndex(tenant: string) {
  return hashTenantToShard(tenant, SCHEMAS.length);
}

/** Returns `count` tenant ids that start with `prefix` and are all in one shard. */
export function listTenantsInShard(shardIndex: number, count: number, prefix = "tenant-", shardCount = SCHEMAS.length) {
  const tenants: string[] = [];
  for (let number = 0; tenants.length < count; number++) {
    if (hashTenantToShard(prefix + number, shardCount) === shardIndex) tenants.push(prefix + number);
  }
  return tenants;
}

export function toShardSql(text: string, shardIndex: number) {
  return text.replaceAll(/\bhooklane\./g, `${SCHEMAS[shardIndex]}.`);
}

/** Repeats statements that name the schema `hooklane`, such as grants, for each shard. */
export function repeatForEachSchema(statements: string) {
  return SCHEMAS.map((schema) => statements.replaceAll("schema hooklane ", `schema ${schema} `)).join(";\n");
}

/**
 * Runs a SELECT, UPDATE or DELETE on the tables of every shard, and concatenates the rows, or adds up a single row of
 * counts. Any other statement runs once, on the first shard.
 */
export async function queryAllShards(run: (text: string) => Promise<Row[]>, text: string) {
  if (SCHEMAS.length === 1 || !/^\s*(select|update|delete)\b.*\bhooklane\./s.test(text)) return run(text);
  const rows: Row[] = [];
  for (const index of SCHEMAS.keys()) rows.push(...(await run(toShardSql(text, index))));
  if (!/^\s*select (cast\()?count\(/.test(text) || text.includes("group by")) return rows;
  const sumColumn = (name: string) => rows.reduce((sum, row) => sum + Number(row[name]), 0);
  return [Object.fromEntries(Object.keys(rows[0] as Row).map((name) => [name, sumColumn(name)]))];
}

/**
 * For a test in which tenants must compete within one schema. It assigns them as adding shards would, and so must run
 * before an instance's first call.
 */
export async function assignToFirstShard({ query }, tenants: readonly string[]) {
  if (SCHEMAS.length === 1) return;
  await query(`insert into hooklane.tenant_shards values ${tenants.map((tenant) => `('${tenant}', 0)`)}`);
}

/** Applies `wrap` to a store and to each of its shards. */
export function wrapEachShard(store, wrap) {
  return { ...wrap(store), ...(store.shards && { shards: store.shards.map(wrap) }) };
}
