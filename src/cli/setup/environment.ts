import { readFileSync } from "node:fs";
import { getErrorMessage } from "../../api/errors.ts";
import { createOptionError } from "../errors.ts";
import { decodeUtf8 } from "../values.ts";

const OWN_VARIABLES = /^(HOOKLANE_|DATABASE_URL(_FILE)?$|NODE_ENV$)/;

const KEY_LIST_VARIABLES = [
  "HOOKLANE_ENCRYPTION_KEY",
  "HOOKLANE_OPERATOR_KEY",
  "HOOKLANE_TOKEN_SECRET",
  "HOOKLANE_METRICS_KEY",
  "HOOKLANE_SIGNING_KEY",
];

/** Each of these can be read from the file that `<name>_FILE` names. */
const SECRET_VARIABLES = ["DATABASE_URL", "HOOKLANE_PROXY", ...KEY_LIST_VARIABLES];

/** The variables that were set to an empty value, which is how Compose and shells pass an undefined one. */
const emptyVariables = new Set<string>();

/** Removes what env files leave around a value: whitespace, a CR, and the quotes that `docker --env-file` keeps. */
function cleanValue(value: string): string {
  return value
    .trim()
    .replace(/^(["'])(.*)\1$/s, "$2")
    .trim();
}

function splitList(value: string): string[] {
  return value.split(/[\s,]+/).filter(Boolean);
}

function readSecretFile(variable: string, path: string): string {
  let value: string;
  try {
    value = cleanValue(decodeUtf8(readFileSync(path), "The file"));
  } catch (error) {
    throw createOptionError(`Cannot read the file that ${variable} names (${getErrorMessage(error)}).`);
  }
  if (value === "") throw createOptionError(`${variable} names ${path}, which is empty.`);
  return value;
}

/** Normalizes `process.env` in place, so that Commander, the library and a --config module read the same values. */
export function loadEnvironment(): void {
  const { env } = process;
  for (const name of Object.keys(env).filter((name) => OWN_VARIABLES.test(name))) {
    env[name] = cleanValue(env[name] ?? "");
    if (env[name] !== "") continue;
    emptyVariables.add(name);
    delete env[name];
  }
  for (const name of SECRET_VARIABLES) {
    const path = env[`${name}_FILE`];
    if (path === undefined) continue;
    if (name in env) throw createOptionError(`Both ${name} and ${name}_FILE are set. Unset one of them.`);
    env[name] = readSecretFile(`${name}_FILE`, path);
  }
  // The library splits only on commas, and a file may have one key on each line.
  for (const name of KEY_LIST_VARIABLES) if (env[name]) env[name] = env[name].replace(/,?\s*\n\s*/g, ",");
}

/**
 * Reads a variable that selects a database or a key. An empty value is an error: the default would silently store
 * events elsewhere, or use another key than the other processes.
 */
export function readNonEmptyVariable(name: string): string | undefined {
  const value = process.env[name];
  const emptyName = value === undefined && [name, `${name}_FILE`].find((candidate) => emptyVariables.has(candidate));
  if (emptyName) throw createOptionError(`${emptyName} is set but empty. Set a value, or unset it to use the default.`);
  if (value !== undefined && /\s#|^\$(\{\w+.*\}|\(.*\)|[A-Z_]+)$|^(undefined|null)$/.test(value)) {
    throw createOptionError(`${name} contains a comment or an unexpanded placeholder. Set it to the value alone.`);
  }
  return value;
}

/** Reads keys that are separated by commas or whitespace. */
export function readKeyListVariable(name: string): string[] | undefined {
  const value = readNonEmptyVariable(name);
  return value === undefined ? undefined : splitList(value);
}

export function readListVariable(name: string): string[] | undefined {
  const value = process.env[name];
  return value === undefined ? undefined : splitList(value);
}

export function readBooleanVariable(name: string): boolean | undefined {
  const value = process.env[name];
  if (value === undefined) return undefined;
  if (!/^(true|false|1|0)$/i.test(value)) throw createOptionError(`${name} must be true or false.`);
  return /^(true|1)$/i.test(value);
}
