import type { Pool } from "pg";
import * as z from "zod/mini";
import { parseOrThrow } from "../../../validation/parse.ts";
import type { Bridge, HostRow, Statement } from "../../bridges/bridge.ts";
import { POSTGRES_BRIDGES } from "../../bridges/built-in.ts";
import { resolvePool } from "../../bridges/resolve.ts";
import type { Store } from "../../store.ts";
import { createRetryingExecutor } from "../retry.ts";
import { toAutocommitStatement } from "./citus/compile.ts";
import { ConnectionShares } from "./citus/connection-shares.ts";
import { createCitusDetector } from "./citus/detection.ts";
import { compileForPostgres } from "./compile.ts";
import { createPostgresHints, createSharedListener } from "./hints.ts";
import { inspectPostgres, type MigrationConnection, migratePostgres } from "./migrate.ts";
import { createShardNamespaces, schemaNameOption, shardCountOption } from "./namespace.ts";
import { OwnedPool } from "./pool.ts";
import { validatePostgresUrl } from "./url.ts";

export { renderMigrationSql } from "./migration-script.ts";

export interface PostgresOptions {
  /** Default `hooklane`. */
  schema?: string;
  /** The number of schemas that the tenants are spread over, each with its own router. 1 to 64. Default 1. */
  shards?: number;
  /** The size of the pool that is opened for a URL. Default 10, and 2 more for each additional shard, up to 40. */
  poolSize?: number;
  /** Whether a worker reserves one pg connection for LISTEN. Turn it off behind a transaction-mode pooler. */
  listen?: boolean;
  /** Bridges to other libraries. They are tried before the built-in ones. */
  bridges?: readonly Bridge[];
}

const DEFAULT_POOL_SIZE = 10;
const CONNECTIONS_PER_ADDED_SHARD = 2;
const MAX_DEFAULT_POOL_SIZE = 40;

const optionsSchema = z.strictObject({
  schema: schemaNameOption,
  shards: shardCountOption,
  poolSize: z.optional(z.int().check(z.positive())),
  listen: z._default(z.boolean(), true),
  bridges: z._default(z.array(z.custom<Bridge>()), []),
});

/** A smaller pool cannot reserve a connection for LISTEN. */
const MIN_POOL_SIZE_FOR_LISTEN = 4;
/** `OwnedPool` discards all of its connections after the first failure. */
const OWNED_POOL_RECONNECTS = 2;

/** Returns the size of a `pg.Pool`, and `undefined` for any other client. */
function getPoolSize(client: object): number | undefined {
  return "totalCount" in client ? (client as Pool).options.max : undefined;
}

function canReserveListenConnection(client: object): client is Pool {
  return (getPoolSize(client) ?? 0) >= MIN_POOL_SIZE_FOR_LISTEN;
}

/** Stores Hooklane's data in PostgreSQL, reached by a URL, a `pg.Pool`, or the app's own ORM client. */
export function postgres(source: string | object | undefined, options: PostgresOptions = {}): Store {
  const {
    schema,
    shards: shardCount,
    poolSize = Math.min(DEFAULT_POOL_SIZE + CONNECTIONS_PER_ADDED_SHARD * (shardCount - 1), MAX_DEFAULT_POOL_SIZE),
    listen,
    bridges: customBridges,
  } = parseOrThrow(optionsSchema, options, "INVALID_OPTION", "postgres options");
  const bridges = [...customBridges, ...POSTGRES_BRIDGES];
  const ownPool = typeof source === "string" ? new OwnedPool(validatePostgresUrl(source.trim()), poolSize) : null;
  const { client, bridge } = resolvePool(ownPool ?? source, bridges, "postgres");
  const detectsCitus = options.shards !== undefined;
  const namespaces = createShardNamespaces(schema, shardCount).map((namespace) => ({ ...namespace, detectsCitus }));
  const citus = detectsCitus ? createCitusDetector(namespaces) : null;
  const compile = citus?.compile ?? compileForPostgres;
  let closePromise: Promise<void> | undefined;
  const run = async (statement: Statement): Promise<readonly HostRow[]> =>
    bridge.run(client, detectsCitus ? toAutocommitStatement(statement) : statement);

  // A failed attempt evicts one broken connection, and after a failover or a process freeze all of them are broken.
  const maxReconnects = ownPool ? OWNED_POOL_RECONNECTS : (getPoolSize(client) ?? DEFAULT_POOL_SIZE);

  const execute = createRetryingExecutor(run, bridges, maxReconnects);

  const connection: MigrationConnection = { execute: (start) => execute(start, true), bridges };
  const subscribe = createSharedListener(listen && canReserveListenConnection(client) ? client : null, schema);
  // One connection may be reserved for LISTEN.
  const shares = new ConnectionShares((getPoolSize(client) ?? DEFAULT_POOL_SIZE) - 1);

  const shards = namespaces.map(
    (namespace, shardIndex): Store => ({
      ...namespace,
      bridges,
      hints: createPostgresHints(schema, shardIndex, run, subscribe),
      compile: (query) => compile(query, namespace),
      execute: (start, writes, isIdempotent = !writes) =>
        shardCount > 1 && citus?.hasCitus()
          ? shares.run(namespace.schema, () => execute(start, isIdempotent))
          : execute(start, isIdempotent),
      inspect: () => connection.execute(() => inspectPostgres(namespace)),
      migrate: () => migratePostgres(namespace, connection),
      close: async () => (closePromise ??= ownPool?.end()),
    }),
  );
  const first = shards[0] as Store;
  if (shardCount === 1) return first;
  return {
    ...first,
    shards,
    inspect: async () => (await import("./shards.ts")).inspectShards(namespaces, connection),
    migrate: async () => (await import("./shards.ts")).migrateShards(namespaces, connection),
  };
}
