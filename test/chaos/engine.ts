import { createHooklane, type Hooklane, type HooklaneOptions } from "../../src/index.ts";
import { mysql } from "../../src/store/dialects/mysql/index.ts";
import { postgres } from "../../src/store/dialects/postgres/index.ts";
import { sqlite } from "../../src/store/dialects/sqlite/index.ts";

export type EngineOptions = Pick<HooklaneOptions, "worker" | "retry" | "encryptionKeys"> & { shards?: number };

export const ENCRYPTION_KEY = btoa("the encryption key of chaos runs");
export const WRONG_ENCRYPTION_KEY = btoa("a key that decrypts none of them");

function openStore(database: string, shards: number | undefined): HooklaneOptions["store"] {
  if (database.startsWith("mysql:")) return mysql(database);
  return database.startsWith("postgres:") ? postgres(database, { shards }) : sqlite(database);
}

/** `database` is a URL or the path of a SQLite file. */
export function openEngine(database: string, { shards, ...engineOptions }: EngineOptions = {}): Hooklane {
  return createHooklane({
    store: openStore(database, shards),
    network: { allowPrivate: ["127.0.0.1/32"], allowHttp: true },
    logger: process.env.CHAOS_LOG ? console : { warn() {}, error() {} },
    encryptionKeys: [ENCRYPTION_KEY],
    ...engineOptions,
  });
}
