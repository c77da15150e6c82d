import type { Destination } from "../../api/destinations.ts";
import { rabbitmq } from "../../destinations/rabbitmq/index.ts";
import { sqs } from "../../destinations/sqs/index.ts";
import { createOptionError } from "../errors.ts";
import { readListVariable } from "./environment.ts";

const BUILT_IN = new Map([
  ["rabbitmq", { create: rabbitmq, packageName: "amqplib" }],
  ["sqs", { create: sqs, packageName: "@aws-sdk/client-sqs" }],
]);

export interface DestinationFlags {
  enableDestination?: string[];
  /** The flag of `endpoints create` and `endpoints update`. */
  destination?: string;
}

function createEnabledDestination(type: string): Destination {
  const builtIn = BUILT_IN.get(type);
  if (!builtIn) {
    const types = [...BUILT_IN.keys()].join(" and ");
    throw createOptionError(`--enable-destination (HOOKLANE_ENABLE_DESTINATION) accepts ${types}, not "${type}".`);
  }
  try {
    import.meta.resolve(builtIn.packageName);
  } catch {
    throw createOptionError(`The destination ${type} needs a package. Run: npm install ${builtIn.packageName}`);
  }
  return builtIn.create();
}

/** Saving an endpoint needs no client library, so `--destination` accepts every built-in type. */
export function getDestinations(flags: DestinationFlags): Record<string, Destination> {
  if (flags.destination) return Object.fromEntries([...BUILT_IN].map(([type, { create }]) => [type, create()]));
  const types = flags.enableDestination ?? readListVariable("HOOKLANE_ENABLE_DESTINATION") ?? [];
  return Object.fromEntries(types.map((type) => [type, createEnabledDestination(type)]));
}
