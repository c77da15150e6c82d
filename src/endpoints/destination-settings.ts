import * as z from "zod/mini";
import {
  type Destination,
  type DestinationValues,
  isDestinationError,
  type ParsedDestination,
} from "../api/destinations.ts";
import { createFieldError, type HooklaneError, type IssueReason, UrlValidationError } from "../api/errors.ts";
import type { Config } from "../config/config.ts";
import { getSignatureHeaderNames } from "../crypto/signature-headers.ts";
import { toDestinationUrlError, toServerUrl } from "../destinations/queue/server-url.ts";
import { MAX_BATCH_BYTES } from "../domain/batch.ts";
import { REDACTED_VALUE } from "../domain/redacted-value.ts";
import type { Settings } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";
import { nameSchema } from "../validation/fields.ts";

const MAX_VALUE_CHARS = 8_192;
/** The maximum bytes that a batch adds to the body of one event: its id, type and timestamp. */
const MAX_BATCH_OVERHEAD_BYTES = 640;

export const destinationInput = z.catchall(
  z.object({ type: nameSchema }),
  z.nullish(z.string().check(z.trim(), z.maxLength(MAX_VALUE_CHARS))),
);

type DestinationInput = z.output<typeof destinationInput>;

function createInputError(path: string, reason: IssueReason, problem: string): HooklaneError {
  return createFieldError("INVALID_INPUT", { path, reason, message: `${path} ${problem}.` });
}

function findDestination({ destinations }: Config, type: string): Destination {
  const destination = destinations.get(type);
  if (destination) return destination;
  const hint =
    destinations.size > 0
      ? `Use one of: ${[...destinations.keys()].join(", ")}`
      : "The operator enables a type with the option destinations (--enable-destination on the command line)";
  const message = `destination.type ${JSON.stringify(type)} is not registered. ${hint}.`;
  throw createFieldError("NOT_REGISTERED", { path: "destination.type", reason: "not_registered", message });
}

function parseValues(destination: Destination, { type: _type, ...input }: DestinationInput): ParsedDestination {
  const values: DestinationValues = Object.fromEntries(
    Object.entries(input).filter((entry): entry is [string, string] => Boolean(entry[1])),
  );
  const names = destination.fields.map(({ name }) => name);
  for (const [name, value = ""] of Object.entries(values)) {
    if (!names.includes(name)) {
      const problem = `is not a field of ${destination.label}. Its fields are ${names.join(", ")}`;
      throw createInputError(`destination.${name.slice(0, 64)}`, "unknown_field", problem);
    }
    if (/[\p{Cc}\p{Cs}\u200b]/u.test(value)) {
      throw createInputError(`destination.${name}`, "invalid_value", "contains a line break or an invisible character");
    }
  }
  const missing = destination.fields.find(({ name, required }) => required && values[name] === undefined);
  if (missing) throw createInputError(`destination.${missing.name}`, "required", "is required");
  try {
    return destination.parseSettings(values);
  } catch (error) {
    if (!isDestinationError(error)) throw error;
    throw createInputError(error.field ? `destination.${error.field}` : "destination", "invalid_value", error.message);
  }
}

async function validateServer(context: Context, destination: Destination, parsed: ParsedDestination): Promise<void> {
  try {
    await context.destination.validateSettings({ url: toServerUrl(parsed.server) });
  } catch (error) {
    if (!(error instanceof UrlValidationError)) throw error;
    const field = destination.fields.find(({ kind }) => kind === "url");
    throw toDestinationUrlError(error, parsed.url, field ? `destination.${field.name}` : "destination");
  }
}

/** A redacted secret keeps the stored one only for the same type and server, so it cannot be sent elsewhere. */
export async function applyDestinationChange(
  context: Context,
  settings: Settings,
  input: DestinationInput,
): Promise<Settings> {
  const { type } = input;
  const { destination: previous, credentials } = settings;
  const destination = findDestination(context.config, type);
  const parsed = parseValues(destination, input);
  const server = toServerUrl(parsed.server);
  const isSameServer = previous?.type === type && previous.server === server;
  if (!isSameServer) await validateServer(context, destination, parsed);
  const values: Record<string, string> = {};
  const secrets: Record<string, string> = {};
  for (const { name, kind } of destination.fields) {
    const value = parsed.values[name];
    if (!value) continue;
    const stored = isSameServer ? credentials.destination?.[name] : undefined;
    if (kind !== "secret") values[name] = value;
    else if (value !== REDACTED_VALUE) secrets[name] = await context.secretCipher.encrypt(value);
    else if (stored !== undefined) secrets[name] = stored;
    else {
      const problem = "is the redacted value ********, but none is stored for this server. Pass the value again";
      throw createInputError(`destination.${name}`, "redacted_value", problem);
    }
  }
  const isUnchanged =
    Object.entries({ ...previous?.values, ...values }).every(([name]) => values[name] === previous?.values[name]) &&
    Object.entries({ ...credentials.destination, ...secrets }).every(
      ([name]) => secrets[name] === credentials.destination?.[name],
    );
  return {
    ...settings,
    url: parsed.url,
    shownUrl: parsed.url,
    verified: false,
    restarts: settings.restarts + (settings.url && !isUnchanged ? 1 : 0),
    destination: { type, server, values },
    credentials: { ...credentials, login: null, destination: secrets },
  };
}

/** Rejects a `url` that contradicts `destination`. The `url` that a read returned may be passed back, and is ignored. */
export function assertOneAddress(
  previous: Settings,
  { url, destination }: { url?: string | undefined; destination?: object | null | undefined },
): void {
  const hasNewUrl = url !== undefined && !(previous.destination && url === previous.shownUrl);
  if (destination === undefined ? previous.destination : destination) {
    if (!hasNewUrl) return;
    throw createInputError(
      "url",
      "not_allowed",
      "cannot be combined with destination. Omit it, or set destination to null",
    );
  }
  if (!hasNewUrl && (previous.destination || !previous.url)) {
    throw createInputError("url", "required", "is required unless the endpoint has a destination");
  }
}

/** Rejects the settings that only HTTP has, and those that exceed the destination's limits. */
export function assertFitsDestination(config: Config, settings: Settings): void {
  if (!settings.destination) return;
  const { type } = settings.destination;
  const isSetByField = {
    oauth2: Boolean(settings.oauth2),
    clientCertificate: settings.credentials.clientCertificate !== null,
    headers: Object.keys(settings.credentials.headers).length > 0,
    successStatuses: Boolean(settings.successStatuses?.length),
    "retry.statuses": Boolean(settings.retry?.statuses?.length),
    requireVerification: settings.requireVerification,
  };
  for (const [path, isSet] of Object.entries(isSetByField)) {
    if (isSet) throw createInputError(path, "not_allowed", `applies only to HTTP. Remove it to deliver to ${type}`);
  }
  const { maxHeaderCount = Infinity, maxMessageBytes = Infinity } = config.destinations.get(type) ?? {};
  const headerCount = (settings.headerPrefixes ?? config.headerPrefixes).flatMap(getSignatureHeaderNames).length;
  if (headerCount > maxHeaderCount) {
    const problem = `adds ${headerCount} headers; the maximum for ${type} is ${maxHeaderCount}`;
    throw createInputError("headerPrefixes", "too_large", problem);
  }
  const maxBatchBytes = settings.batch ? MAX_BATCH_BYTES + settings.batch.maxEvents * MAX_BATCH_OVERHEAD_BYTES : 0;
  if (maxBatchBytes > maxMessageBytes) {
    const problem = `allows messages of ${maxBatchBytes} bytes; the maximum for ${type} is ${maxMessageBytes}`;
    throw createInputError("batch", "too_large", problem);
  }
}
