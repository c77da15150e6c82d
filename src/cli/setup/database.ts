import { closeSync, existsSync, openSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { getErrorMessage, HooklaneError } from "../../api/errors.ts";
import type { DialectName } from "../../store/bridges/bridge.ts";
import { parseMysqlUrl } from "../../store/dialects/mysql/url.ts";
import { parsePostgresUrl } from "../../store/dialects/postgres/url.ts";
import type { Store } from "../../store/store.ts";
import { createOptionError } from "../errors.ts";
import type { GlobalFlags } from "../flags.ts";
import { type DataDirectory, FILES, OWNER_ONLY_MODE } from "./data-directory.ts";
import { readNonEmptyVariable } from "./environment.ts";

/** The options that only PostgreSQL has. */
type SchemaOptions = Pick<GlobalFlags, "schema" | "shards">;

export interface DatabaseLocation extends SchemaOptions {
  dialect: DialectName;
  /** A URL, which may contain a password, or an absolute path. */
  source: string;
  /** Identifies the database without credentials, so it is safe to print. */
  label: string;
}

const LOCATION_HINT =
  "Specify postgres://user:password@host:5432/name, mysql://user:password@host:3306/name, or the path of a SQLite file.";

function parseLocation(input: string, { schema, shards }: SchemaOptions = {}): DatabaseLocation {
  if (/^postgres(ql)?:\/\//i.test(input)) return parsePostgresLocation(input, { schema, shards });
  rejectShards(shards);
  if (/^(mysql2?|mariadb):\/\//i.test(input)) {
    if (schema) throw createOptionError("A schema applies to PostgreSQL only. On MySQL the URL names the database.");
    return { dialect: "mysql", source: input, schema, label: `mysql://${parseMysqlUrl(input).label}` };
  }
  // Treating a mistyped URL as a file name would create an empty database.
  if (/:\/\/|:.*@|^(host|dbname|user)=|^["']|^:memory:$/.test(input.replace(/^(file|sqlite):(\/\/)?/, ""))) {
    throw createOptionError(`The database is neither a PostgreSQL or MySQL URL nor a file. ${LOCATION_HINT}`);
  }
  if (schema)
    throw createOptionError("A schema applies to PostgreSQL only. Omit --schema, or pass a URL to --database.");
  const path = input.startsWith("file://") ? fileURLToPath(input) : input.replace(/^(file:|sqlite:(\/\/)?)/, "");
  return { dialect: "sqlite", source: resolve(path), schema, label: resolve(path) };
}

export function rejectShards(shards = 1): void {
  if (shards > 1) throw createOptionError("Shards apply to PostgreSQL only. Omit --shards and HOOKLANE_SHARDS.");
}

function parsePostgresLocation(source: string, { schema, shards }: SchemaOptions): DatabaseLocation {
  let hosts: string[];
  try {
    hosts = parsePostgresUrl(source).hosts.map(({ label }) => label);
  } catch {
    throw createOptionError(
      `The database URL cannot be parsed. Percent-encode any / ? or # in its password. ${LOCATION_HINT}`,
    );
  }
  const path = /^\w+:\/\/[^/?#]*([^?#]*)/.exec(source)?.[1];
  const label = `postgres://${hosts.join(",")}${path}${schema ? ` (schema ${schema})` : ""}`;
  return { dialect: "postgres", source, schema, shards, label };
}

function readShardsVariable(): number | undefined {
  const value = readNonEmptyVariable("HOOKLANE_SHARDS");
  if (value === undefined) return undefined;
  if (/^0*[1-9]\d*$/.test(value)) return Number(value);
  throw createOptionError(`HOOKLANE_SHARDS is ${JSON.stringify(value)}; expected an integer of 1 or more.`);
}

export function getSchemaOptions(flags: GlobalFlags): SchemaOptions {
  return {
    schema: flags.schema ?? readNonEmptyVariable("HOOKLANE_SCHEMA"),
    shards: flags.shards ?? readShardsVariable(),
  };
}

export function getExplicitLocation(flags: GlobalFlags): DatabaseLocation | undefined {
  const input = flags.database ?? readNonEmptyVariable("DATABASE_URL");
  return input === undefined ? undefined : parseLocation(input, getSchemaOptions(flags));
}

export function getDefaultLocation(dataDirectory: DataDirectory, flags?: GlobalFlags): DatabaseLocation {
  return parseLocation(`file:${dataDirectory.getPath(FILES.database)}`, flags);
}

/** Returns the database that `serve` last used with this data directory, unless it came from --config. */
export function getServedLocation(dataDirectory: DataDirectory): DatabaseLocation | undefined {
  const last = dataDirectory.readServeState();
  if (last?.config) return undefined;
  if (last?.database) return parseLocation(last.database, last);
  const defaultLocation = getDefaultLocation(dataDirectory);
  return existsSync(defaultLocation.source) ? defaultLocation : undefined;
}

/** Used by every command except `serve`. It never creates a database, since no worker would deliver its events. */
export function findLocation(flags: GlobalFlags, dataDirectory: DataDirectory): DatabaseLocation {
  const explicit = getExplicitLocation(flags);
  if (explicit) return explicit;
  const served = getServedLocation(dataDirectory);
  if (served) {
    const options = { schema: flags.schema ?? served.schema, shards: flags.shards ?? served.shards };
    return (flags.schema ?? flags.shards) === undefined ? served : parseLocation(served.source, options);
  }
  // The saved path is only reported: a module is never executed because a state file names it.
  const config = dataDirectory.readServeState()?.config;
  throw new HooklaneError(
    "DATABASE_UNAVAILABLE",
    config
      ? `"hooklane serve" was started with --config ${config}. Pass the same flag here, or set HOOKLANE_CONFIG.`
      : `There is no database in ${resolve(dataDirectory.path)}. Run this where "hooklane serve" was started, ` +
          "or specify --database, DATABASE_URL or --config.",
  );
}

/** `ifMissing` applies to a SQLite file that does not exist. `in-memory` opens an empty in-memory database instead. */
export async function openStore(
  { dialect, source, schema, shards }: DatabaseLocation,
  ifMissing: "throw" | "create" | "in-memory",
): Promise<Store> {
  if (dialect === "postgres")
    return (await import("../../store/dialects/postgres/index.ts")).postgres(source, { schema, shards });
  if (dialect === "mysql") return (await import("../../store/dialects/mysql/index.ts")).mysql(source);
  const { sqlite } = await import("../../store/dialects/sqlite/index.ts").catch((error) => {
    throw createUnavailableError(
      `SQLite needs better-sqlite3, which did not load (${getErrorMessage(error)}). Run "npm i better-sqlite3"`,
    );
  });
  if (existsSync(source)) return sqlite(source);
  if (ifMissing === "in-memory") return sqlite(":memory:");
  if (ifMissing === "throw")
    throw createUnavailableError(`${source} does not exist. Check the path, or run "hooklane migrate"`);
  try {
    // SQLite creates the -wal and -shm files with the mode of this file.
    closeSync(openSync(source, "a", OWNER_ONLY_MODE));
  } catch (error) {
    throw createUnavailableError(
      `Cannot create the database (${getErrorMessage(error)}). Check that its directory exists and is writable`,
    );
  }
  return sqlite(source);
}

function createUnavailableError(message: string): HooklaneError {
  return new HooklaneError("DATABASE_UNAVAILABLE", `${message}.`);
}
