import type { Hooklane } from "../../api/hooklane.ts";
import type { Logger } from "../../api/options.ts";
import { createOperatorActor } from "../../domain/actor.ts";
import { createHooklane } from "../../index.ts";
import { bindActor } from "../../runtime/context.ts";
import { Database } from "../../store/database.ts";
import { verifyShardCount } from "../../store/queries/shard-count.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { printError } from "../terminal/output.ts";
import { redactSecrets, toJson } from "../terminal/text.ts";
import { type ConfigModule, loadConfigModule } from "./config-module.ts";
import { DataDirectory } from "./data-directory.ts";
import { type DatabaseLocation, findLocation, getDefaultLocation, getExplicitLocation, openStore } from "./database.ts";
import { chooseKeys, type KeyUse } from "./encryption-keys.ts";
import { getConfigPath, getHooklaneOptions, type InstanceFlags } from "./options.ts";

export interface InstanceRequirements {
  /** Default `none`. With `generate`, the default database is used if no other is specified. */
  keys?: KeyUse;
  /** `preview` writes nothing, and treats a missing SQLite file as an empty database. */
  schema?: "migrate" | "create" | "preview";
  /** Rejects another number of shards at once, also for a command that reads only one shard. */
  verifiesShardCount?: boolean;
  logger?: Logger;
}

export interface Instance extends ConfigModule {
  dataDirectory: DataDirectory;
  /** Undefined under --config. */
  location: DatabaseLocation | undefined;
  config: string | undefined;
}

function createStderrLogger(json: boolean | undefined): Logger {
  const warn = (_fields: unknown, message: string): void => {
    const warning = redactSecrets(message);
    printError(json ? toJson({ warning }) : `warning: ${escapeControlCharacters(warning)}`);
  };
  return { warn, error: warn };
}

function resolveLocation(
  flags: InstanceFlags,
  dataDirectory: DataDirectory,
  { keys }: InstanceRequirements,
): DatabaseLocation {
  if (keys !== "generate") return findLocation(flags, dataDirectory);
  const explicit = getExplicitLocation(flags);
  if (explicit) return explicit;
  const defaultLocation = getDefaultLocation(dataDirectory, flags);
  dataDirectory.create();
  return defaultLocation;
}

/** Opens the app's own instance under --config, and otherwise one built from the flags and the data directory. */
export async function openInstance(flags: InstanceFlags, requirements: InstanceRequirements = {}): Promise<Instance> {
  const { keys: use = "none", schema, logger = createStderrLogger(flags.json) } = requirements;
  const dataDirectory = new DataDirectory(flags.dir);
  const config = getConfigPath(flags);
  if (config) {
    const loaded = await loadConfigModule(config);
    if (schema === "migrate") await loaded.hooks.migrate();
    return { ...loaded, dataDirectory, location: undefined, config };
  }
  const options = getHooklaneOptions(flags);
  const location = resolveLocation(flags, dataDirectory, requirements);
  const store = await openStore(location, schema === "preview" ? "in-memory" : schema ? "create" : "throw");
  try {
    const db = new Database(store);
    if (schema === "migrate") await db.migrate();
    if (requirements.verifiesShardCount) await verifyShardCount(db, store);
    const { keys, warnings } = await chooseKeys(use, db, location, dataDirectory);
    for (const warning of warnings) logger.warn({}, warning);
    const hooks = createHooklane({ ...options, store, encryptionKeys: keys, logger });
    return { hooks, http: undefined, dataDirectory, location, config };
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** A command's audit entries name the operating system's user. */
export function bindCommandActor(hooks: Hooklane): Hooklane {
  const { USER, USERNAME } = process.env;
  return bindActor(hooks, createOperatorActor("command", USER || USERNAME || undefined));
}
