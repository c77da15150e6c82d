import { type Command, InvalidArgumentError, Option } from "commander";
import type { TenantFilter } from "../api/common.ts";

export interface GlobalFlags {
  database?: string;
  schema?: string;
  shards?: number;
  config?: string;
  dir: string;
  json?: boolean;
}

/** A command's own flags, and those that every command has. */
export type Flags<Own> = Own & GlobalFlags;

export interface NetworkFlags {
  allowPrivate?: boolean;
  allowRange?: string[];
  allowHttp?: boolean;
}

export interface TenantFlags {
  /** `false` after --no-tenant. */
  tenant?: string | false;
}

/** Calls `run` with the flags of the command and its parents, and then its arguments. */
export function createAction<CommandFlags extends GlobalFlags, Args extends unknown[]>(
  run: (flags: CommandFlags, ...args: Args) => Promise<void>,
): (this: Command) => Promise<void> {
  return function () {
    return run(this.optsWithGlobals(), ...(this.processedArgs as Args));
  };
}

/** Rejects an empty value, which is nearly always an unset shell variable. */
export function parseNonEmpty(value: string): string {
  if (!value.trim()) throw new InvalidArgumentError("It is empty.");
  return value.trim();
}

export function createIntegerParser(min: number, max = Number.MAX_SAFE_INTEGER): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value.trim()) && Number(value) >= min && Number(value) <= max) return Number(value);
    const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`It must be an integer ${range}.`);
  };
}

/** Requires a unit: the library reads a bare number as milliseconds, where a shell user would mean seconds. */
export function parseDuration(value: string): string {
  if (/^\d+(\.\d+)?\s*(ms|[smhdw])$/.test(value.trim())) return value.trim();
  throw new InvalidArgumentError("It must be a number with its unit, such as 30s, 5m, 2h or 7d.");
}

/** Collects the values of a flag that may be repeated. */
export function appendValue(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

/** Collects the values of a flag that may be repeated, and may list several values with commas. */
export function appendList(value: string, previous: string[] = []): string[] {
  return [...previous, ...value.split(",").map(parseNonEmpty)];
}

export function withNetworkFlags(command: Command): Command {
  return command
    .option(
      "--allow-private",
      "allow every address, loopback and private ones too, and plain HTTP (env: HOOKLANE_ALLOW_PRIVATE=true)",
    )
    .option(
      "--allow-range <cidr>",
      "allow one private range, such as 10.0.0.0/8 (env: HOOKLANE_ALLOW_RANGE)",
      appendList,
    )
    .option("--allow-http", "allow plain HTTP (env: HOOKLANE_ALLOW_HTTP=true)");
}

export function withTenantFlags(command: Command): Command {
  return command
    .option("--tenant <id>", "filter by tenant", parseNonEmpty)
    .option("--no-tenant", "only records without a tenant");
}

export function withRangeFlags(command: Command): Command {
  return command
    .option("--since <time>", "start of the range: 2027-01-31T09:00:00Z, 2027-01-31, or 2h for two hours ago")
    .option("--until <time>", "end of the range");
}

export function createReasonFlag(): Option {
  return new Option("--reason <text>", "a reason, stored in the history");
}

export function toTenantFilter({ tenant }: TenantFlags): TenantFilter {
  return tenant === undefined ? {} : { tenantId: tenant || null };
}
