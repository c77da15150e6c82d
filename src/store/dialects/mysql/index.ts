import * as z from "zod/mini";
import { parseOrThrow } from "../../../validation/parse.ts";
import type { Bridge, HostRow, Statement } from "../../bridges/bridge.ts";
import { MYSQL_BRIDGES } from "../../bridges/built-in.ts";
import { resolvePool } from "../../bridges/resolve.ts";
import { repairSequences } from "../../queries/sequences.ts";
import type { Store } from "../../store.ts";
import { createRetryingExecutor } from "../retry.ts";
import { compileForMysql, type PacketLimit, withOwnTransaction } from "./compile.ts";
import { inspectMysql, migrateMysql } from "./migrate.ts";
import { OwnedPool } from "./pool.ts";
import { PREFIX } from "./spelling.ts";
import { parseMysqlUrl } from "./url.ts";

export { renderMigrationSql } from "./migration-script.ts";

export interface MysqlOptions {
  /** The size of the pool that is opened for a URL. Default 10. */
  poolSize?: number;
  /** Bridges to other libraries. They are tried before the built-in ones. */
  bridges?: readonly Bridge[];
}

const DEFAULT_POOL_SIZE = 10;
/** `OwnedPool` discards all of its connections after the first failure. */
const OWNED_POOL_RECONNECTS = 2;

const optionsSchema = z.strictObject({
  poolSize: z._default(z.int().check(z.positive()), DEFAULT_POOL_SIZE),
  bridges: z._default(z.array(z.custom<Bridge>()), []),
});

function bindClient(
  source: unknown,
  bridges: readonly Bridge[],
): (statement: Statement) => Promise<readonly HostRow[]> {
  const { client, bridge } = resolvePool(source, bridges, "mysql");
  return async (statement) => bridge.run(client, statement);
}

/** Stores Hooklane's data in MySQL 8.4 or later, reached by a URL, a mysql2 pool, or the app's own ORM client. */
export function mysql(source: string | object | undefined, options: MysqlOptions = {}): Store {
  const { poolSize, bridges: customBridges } = parseOrThrow(optionsSchema, options, "INVALID_OPTION", "mysql options");
  const bridges = [...customBridges, ...MYSQL_BRIDGES];
  const ownPool = typeof source === "string" ? new OwnedPool(parseMysqlUrl(source), poolSize) : null;
  const run = ownPool ? ownPool.run.bind(ownPool) : bindClient(source, bridges);
  const execute = createRetryingExecutor(
    (statement) => run(withOwnTransaction(statement)),
    bridges,
    ownPool ? OWNED_POOL_RECONNECTS : DEFAULT_POOL_SIZE,
  );
  const packetLimit: PacketLimit = {};

  return {
    dialect: "mysql",
    prefix: PREFIX,
    bridges,
    hints: null,
    compile: (query) => compileForMysql(query, packetLimit),
    execute: (start, writes, isIdempotent = !writes) => execute(start, isIdempotent),
    inspect: () => execute(inspectMysql, true),
    async migrate() {
      await execute(migrateMysql, true);
      await execute(() => compileForMysql(repairSequences, packetLimit)({ args: undefined, clockOffset: 0 }), true);
    },
    close: async () => ownPool?.end(),
  };
}
