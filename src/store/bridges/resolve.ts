import type { DatabaseSync } from "node:sqlite";
import { HooklaneError } from "../../api/errors.ts";
import { betterSqlite3Bridge } from "./better-sqlite3.ts";
import type { Bridge, DialectName } from "./bridge.ts";
import { ALL_BRIDGES } from "./built-in.ts";
import { nodeSqliteBridge, wrapNodeSqlite } from "./node-sqlite.ts";
import type { SqliteHandle } from "./sqlite-handle.ts";

const DATABASE_NAMES: Record<DialectName, string> = { postgres: "PostgreSQL", sqlite: "SQLite", mysql: "MySQL" };

const EXPECTED_TRANSACTIONS: Record<string, string> = {
  pg: `a client from pool.connect(), after query("begin") has resolved and before the commit`,
  "postgres.js": "the argument of sql.begin's callback",
  Prisma: "the argument of prisma.$transaction's callback",
  "Prisma 8": "the argument of db.transaction's callback, while it runs",
  Drizzle: "the argument of db.transaction's callback, while it runs",
  Kysely: "the argument of db.transaction().execute's callback, while it runs",
  TypeORM: "the argument of dataSource.transaction's callback, or a QueryRunner after startTransaction()",
  Knex: "the argument of knex.transaction's callback, while it runs",
  MikroORM: "the argument of em.transactional's callback, or an EntityManager after begin()",
  Sequelize: "the argument of sequelize.transaction's callback, while it runs",
  mysql2: "a connection from pool.getConnection(), after beginTransaction() and before the commit",
  "better-sqlite3": "the database, from inside db.transaction's callback",
  "node:sqlite": 'the database, after exec("begin immediate") and before the commit',
};

const SEND_SYNC_HINT = " A synchronous transaction cannot await: use sendSync, in a callback that is not async.";

export function findBridge(candidate: unknown, bridges: readonly Bridge[]): Bridge | undefined {
  const isObject = (typeof candidate === "object" && candidate !== null) || typeof candidate === "function";
  return isObject ? bridges.find((bridge) => bridge.recognises(candidate)) : undefined;
}

const listBridgeNames = (bridges: readonly Bridge[]): string => bridges.map(({ name }) => name).join(", ");

/** Describes an invalid argument without printing it, because a client object contains its password. */
function describeValue(value: unknown): string {
  const bridge = findBridge(value, ALL_BRIDGES);
  if (bridge) return `an object of ${bridge.name} on ${DATABASE_NAMES[bridge.dialect]}`;
  if (value instanceof Promise) return "a promise, which must be awaited first";
  if (value === undefined || value === null) return String(value);
  return typeof value === "object" ? "an object that is not recognised" : `a ${typeof value} that is not recognised`;
}

export function resolveTransactionBridge(
  tx: unknown,
  store: { bridges: readonly Bridge[]; dialect: DialectName },
): Bridge {
  const bridge = findBridge(tx, store.bridges);
  if (!bridge) {
    throw new HooklaneError(
      "INVALID_TRANSACTION",
      `tx is ${describeValue(tx)}. The store is on ${DATABASE_NAMES[store.dialect]}: pass a transaction on that same database, of ${listBridgeNames(store.bridges)}.`,
    );
  }
  if (!bridge.inTransaction(tx)) {
    const expected = EXPECTED_TRANSACTIONS[bridge.name] ?? "the transaction's own object, before it ends";
    throw new HooklaneError(
      "INVALID_TRANSACTION",
      `tx belongs to ${bridge.name} but is not an open transaction. Pass ${expected}.${bridge.synchronous ? SEND_SYNC_HINT : ""}`,
    );
  }
  return bridge;
}

/** Resolves the argument of `postgres()` or `mysql()` to the client that runs the engine's own statements. */
export function resolvePool(
  source: unknown,
  bridges: readonly Bridge[],
  dialect: "postgres" | "mysql",
): { client: object; bridge: Bridge } {
  const bridge = findBridge(source, bridges);
  if (!bridge) {
    const received = source === undefined ? "undefined: is DATABASE_URL set?" : `${describeValue(source)}.`;
    throw new HooklaneError(
      "INVALID_OPTION",
      `${dialect}() takes a URL, or a ${DATABASE_NAMES[dialect]} client of ${listBridgeNames(bridges)}. It was given ${received}`,
    );
  }
  const client = bridge.pool ? bridge.pool(source) : (source as object);
  if (!client || bridge.inTransaction(source)) {
    throw new HooklaneError(
      "INVALID_OPTION",
      `${dialect}() was given a transaction or a single connection of ${bridge.name}, where the worker would share your transactions. Pass a URL or a client with a pool, such as ${dialect === "postgres" ? "a pg.Pool" : "mysql2's createPool()"}, and pass transactions to send as { tx }.`,
    );
  }
  return { client, bridge: findBridge(client, bridges) ?? bridge };
}

/** Resolves the argument of `sqlite()` to its connection, which Drizzle and a connected Prisma adapter wrap. */
export function resolveSqliteHandle(source: unknown): SqliteHandle {
  const { $client, client } = Object(source);
  const handle = [source, $client, client].find((candidate) => findBridge(candidate, [betterSqlite3Bridge]));
  if (handle) return handle;
  if (findBridge(source, [nodeSqliteBridge])) return wrapNodeSqlite(source as DatabaseSync);
  const received = typeof source === "string" ? "an empty string" : describeValue(source);
  throw new HooklaneError(
    "INVALID_OPTION",
    `sqlite() takes a path, ":memory:", a better-sqlite3, node:sqlite or Drizzle database, or a connected Prisma adapter. It was given ${received}.`,
  );
}
