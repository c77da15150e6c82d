import { type Command, InvalidArgumentError, Option } from "commander";
import type { EndpointChanges } from "../../api/endpoints.ts";
import { createInvalidInputError } from "../errors.ts";
import {
  appendList,
  appendValue,
  createIntegerParser,
  type NetworkFlags,
  parseDuration,
  parseNonEmpty,
  withNetworkFlags,
} from "../flags.ts";
import { readText, readValue, withErrorPrefix } from "../values.ts";
import { applyResetFlag } from "./reset-flag.ts";

export interface FieldFlags
  extends NetworkFlags,
    Pick<EndpointChanges, "url" | "filter" | "transform" | "signing" | "timeout" | "concurrency" | "rateLimit">,
    Pick<EndpointChanges, "ordered" | "requireVerification" | "description" | "externalId"> {
  type?: string[];
  channel?: string[];
  header?: string[];
  headerPrefix?: string[];
  match?: string;
  destination?: string;
  oauth2?: string;
  retry?: string;
  batch?: string;
  successStatus?: number[];
  metadata?: string;
  clientCert?: string;
  clientKey?: string;
  reset?: string[];
}

/** Maps each flag name that --reset accepts to its endpoint field. */
const RESETTABLE: Readonly<Record<string, keyof EndpointChanges>> = {
  type: "types",
  channel: "channels",
  match: "match",
  filter: "filter",
  transform: "transform",
  header: "headers",
  destination: "destination",
  oauth2: "oauth2",
  "client-cert": "clientCertificate",
  signing: "signing",
  "header-prefix": "headerPrefixes",
  retry: "retry",
  "success-status": "successStatuses",
  timeout: "timeout",
  concurrency: "concurrency",
  "rate-limit": "rateLimit",
  ordered: "ordered",
  batch: "batch",
  "require-verification": "requireVerification",
  "external-id": "externalId",
  description: "description",
  metadata: "metadata",
};

function parseRate(value: string): number {
  if (/^\d+(\.\d+)?$/.test(value.trim())) return Number(value);
  throw new InvalidArgumentError("It must be a number, such as 10 or 0.5.");
}

function appendStatuses(value: string, previous: number[] = []): number[] {
  return [...previous, ...value.split(",").map(createIntegerParser(200, 599))];
}

export function withFieldFlags(command: Command): Command {
  return withNetworkFlags(
    command
      .option("--type <pattern>", "an event type, or a pattern such as 'order.*'; may be repeated", appendList)
      .option("--channel <name>", "a channel; may be repeated", appendList)
      .option("--match <json>", `conditions on the data, such as '{"plan":"pro","total":{"$gte":100}}'`)
      .option("--filter <name>", "a filter that --config registers", parseNonEmpty)
      .option("--transform <name>", "a transform that --config registers", parseNonEmpty)
      .option("--header <header|@file>", "'Name: value', sent with each request; may be repeated", appendValue)
      .option(
        "--oauth2 <json|@file>",
        `client credentials: '{"tokenUrl":…,"clientId":…,"clientSecret":…,"scopes":[…]}'`,
      )
      .option(
        "--destination <json|@file>",
        `a queue instead of a URL, such as '{"type":"sqs","queueUrl":…}'`,
        parseNonEmpty,
      )
      .option("--client-cert <file>", "a PEM certificate, for mutual TLS", parseNonEmpty)
      .option("--client-key <file>", "its PEM key", parseNonEmpty)
      .addOption(new Option("--signing <scheme>", "HMAC or Ed25519").choices(["v1", "v2a"]))
      .option(
        "--header-prefix <prefix>",
        "a prefix of the signature headers, such as svix; may be repeated",
        appendList,
      )
      .option("--retry <json>", `such as '{"maxAttempts":3,"delays":["10s"]}'`)
      .option(
        "--success-status <code>",
        "a status that counts as delivered besides 2xx; may be repeated",
        appendStatuses,
      )
      .option("--timeout <period>", "the request timeout", parseDuration)
      .option("--concurrency <count>", "the maximum number of concurrent requests", createIntegerParser(1))
      .option("--rate-limit <number>", "the maximum number of requests per second", parseRate)
      .option("--ordered", "deliver one at a time, in order")
      .addOption(
        new Option("--ordered-by-key", "deliver in order within each ordering key")
          .conflicts("ordered")
          .implies({ ordered: "key" }),
      )
      .option("--batch <json>", `send several events in one request, such as '{"maxEvents":100,"maxWait":"1s"}'`)
      .option("--require-verification", "stay paused until the receiver has passed the verification challenge")
      .option("--external-id <id>", "its id in your own system, unique in its tenant", parseNonEmpty)
      .option("--description <text>", "a human-readable description")
      .option("--metadata <json>", "arbitrary JSON to store with the endpoint"),
  );
}

export async function parseEndpointChanges(flags: FieldFlags): Promise<EndpointChanges> {
  const { url, filter, transform, signing, timeout, concurrency, rateLimit, ordered, requireVerification } = flags;
  const input = {
    ...{ url, filter, transform, signing, timeout, concurrency, rateLimit, ordered, requireVerification },
    externalId: flags.externalId,
    description: flags.description,
    successStatuses: flags.successStatus,
    headerPrefixes: flags.headerPrefix,
    types: flags.type,
    channels: flags.channel,
    match: await parseJsonFlag("--match", flags.match),
    destination: await parseJsonFlag("--destination", flags.destination),
    oauth2: await parseJsonFlag("--oauth2", flags.oauth2),
    retry: await parseJsonFlag("--retry", flags.retry),
    batch: await parseJsonFlag("--batch", flags.batch),
    metadata: await parseJsonFlag("--metadata", flags.metadata),
    headers: flags.header && (await parseHeaders(flags.header)),
    clientCertificate: await readClientCertificate(flags),
  };
  const changes = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined));
  return applyResetFlag(changes, flags.reset, RESETTABLE);
}

export async function parseJsonFlag(flag: string, value: string | undefined): Promise<unknown> {
  const json = await readValue(value);
  if (json === undefined) return undefined;
  const { parseExactJson, parseMatchJson } = await import("../../http/body.ts");
  return withErrorPrefix(flag, () => (flag === "--match" ? parseMatchJson(json) : parseExactJson(json)));
}

async function parseHeaders(values: readonly string[]): Promise<Record<string, string>> {
  const headers = new Map<string, string>();
  for (const value of values) {
    const lines = value.startsWith("@") ? (await readValue(value)).split("\n").filter((line) => line.trim()) : [value];
    for (const line of lines) {
      const colon = line.indexOf(":");
      if (colon < 1) throw createInvalidInputError("--header must have the form 'Name: value'.");
      const name = line.slice(0, colon).trim();
      if (headers.has(name))
        throw createInvalidInputError(`--header specifies ${name} twice. Join the values with a comma.`);
      headers.set(name, line.slice(colon + 1).trim());
    }
  }
  return Object.fromEntries(headers);
}

async function readClientCertificate({ clientCert, clientKey }: FieldFlags): Promise<object | undefined> {
  if (clientCert && clientKey) return { cert: await readText(clientCert), key: await readText(clientKey) };
  if (clientCert || clientKey) throw createInvalidInputError("--client-cert and --client-key must be used together.");
  return undefined;
}
