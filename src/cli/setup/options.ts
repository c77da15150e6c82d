import type { HooklaneOptions, NetworkOptions } from "../../api/options.ts";
import { createOptionError } from "../errors.ts";
import type { GlobalFlags, NetworkFlags } from "../flags.ts";
import { type DestinationFlags, getDestinations } from "./destinations.ts";
import { readBooleanVariable, readListVariable, readNonEmptyVariable } from "./environment.ts";

interface WorkerFlags {
  /** Sets `worker.concurrency`. The flag name `concurrency` is used for an endpoint's field. */
  inFlight?: number;
  retention?: string;
  auditRetention?: string;
  /** Sets `headerPrefixes`. The flag name `headerPrefix` is used for an endpoint's field. */
  defaultHeaderPrefix?: string[];
  envelope?: boolean;
}

export type InstanceFlags = GlobalFlags & NetworkFlags & WorkerFlags & DestinationFlags;

const FLAGS_REPLACED_BY_CONFIG = {
  database: "--database",
  schema: "--schema",
  shards: "--shards",
  allowPrivate: "--allow-private",
  allowRange: "--allow-range",
  allowHttp: "--allow-http",
  enableDestination: "--enable-destination",
  inFlight: "--in-flight (HOOKLANE_IN_FLIGHT)",
  retention: "--retention (HOOKLANE_RETENTION)",
  auditRetention: "--audit-retention (HOOKLANE_AUDIT_RETENTION)",
  defaultHeaderPrefix: "--default-header-prefix",
  envelope: "--envelope or --no-envelope",
} as const;

/** Returns the path of the config module, if any. A flag takes precedence over a variable. */
export function getConfigPath(flags: InstanceFlags): string | undefined {
  const file = flags.config ?? (flags.database ? undefined : readNonEmptyVariable("HOOKLANE_CONFIG"));
  const ignored = Object.entries(FLAGS_REPLACED_BY_CONFIG).find(
    ([key]) => flags[key as keyof InstanceFlags] !== undefined,
  );
  if (file && ignored) throw createOptionError(`${ignored[1]} cannot be used with --config. Set it in ${file}.`);
  return file;
}

function getNetworkOptions({ allowPrivate, allowRange, allowHttp }: NetworkFlags): NetworkOptions {
  return {
    allowPrivate:
      allowPrivate ??
      allowRange ??
      (readBooleanVariable("HOOKLANE_ALLOW_PRIVATE") || readListVariable("HOOKLANE_ALLOW_RANGE")),
    allowHttp: allowHttp ?? (readBooleanVariable("HOOKLANE_ALLOW_HTTP") || undefined),
    proxy: process.env.HOOKLANE_PROXY,
  };
}

/** Returns the library options that flags and variables set. */
export function getHooklaneOptions(flags: InstanceFlags): Omit<HooklaneOptions, "store"> {
  return {
    network: getNetworkOptions(flags),
    destinations: getDestinations(flags),
    worker: { concurrency: flags.inFlight },
    retention: { history: flags.retention, audit: flags.auditRetention },
    envelope: flags.envelope ?? readBooleanVariable("HOOKLANE_ENVELOPE"),
    headerPrefixes: flags.defaultHeaderPrefix ?? readListVariable("HOOKLANE_DEFAULT_HEADER_PREFIX"),
    signingKeys: readListVariable("HOOKLANE_SIGNING_KEY"),
  };
}
