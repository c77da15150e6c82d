import { createHash, randomUUIDv7 } from "node:crypto";
import * as z from "zod/mini";
import type { Instant } from "../api/common.ts";
import { HooklaneError } from "../api/errors.ts";
import { getSignatureHeaderNames, headerPrefixList } from "../crypto/signature-headers.ts";
import { createEd25519Signer, createHmacSigner, type Signer } from "../crypto/signer.ts";
import { parseSigningKey } from "../crypto/signing-key.ts";
import { serializeBatch } from "../domain/batch.ts";
import { providerSecret } from "../receiver/provider-verifier.ts";
import { PROVIDER_NAMES, PROVIDERS, type ProviderName } from "../receiver/providers/index.ts";
import { readRawRequest } from "../receiver/request.ts";
import { instant } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";

export interface SignRequestOptions {
  /** `whsec_…`, or the provider's secret. */
  secret?: string;
  /** `whsk_…`, for a `v2a` signature instead of `secret`. Requires `endpointId`. */
  signingKey?: string;
  endpointId?: string;
  /** Signs as this provider does. Default: Standard Webhooks. */
  provider?: ProviderName;
  /** Default: a new UUID. */
  id?: string;
  /** Default `webhook.test`. */
  type?: string;
  /** The envelope's `data`, or a provider's whole payload. Default `{}`. */
  data?: unknown;
  /** The exact body, instead of `data`. */
  body?: string;
  /** Builds a batch of these events, instead of `id`, `type` and `data`. Each has the same defaults. */
  events?: readonly Pick<SignRequestOptions, "id" | "type" | "data">[];
  /** When the request is signed. Default: now. */
  timestamp?: Instant;
  /** Default `["webhook"]`. */
  headerPrefixes?: readonly string[];
  /** The absolute URL of the request. Required for Twilio, which signs it. */
  url?: string;
}

/** Can be passed to `fetch` or `new Request` as the second argument. */
export interface SignedTestRequest {
  method: "POST";
  headers: Record<string, string>;
  body: string;
}

const eventFields = {
  id: z._default(z.string(), () => randomUUIDv7()),
  type: z._default(z.string(), "webhook.test"),
  data: z.optional(z.unknown()),
};

const signOptions = z
  .strictObject({
    secret: z.optional(providerSecret),
    signingKey: z.optional(z.string()),
    endpointId: z.optional(z.string()),
    provider: z.optional(z.enum(PROVIDER_NAMES)),
    ...eventFields,
    body: z.optional(z.string()),
    events: z.optional(z.array(z.strictObject(eventFields))),
    timestamp: z._default(instant, () => Date.now()),
    headerPrefixes: z._default(headerPrefixList, ["webhook"]),
    url: z.optional(z.string()),
  })
  .check(
    z.refine(({ data, body }) => data === undefined || body === undefined, {
      path: ["body"],
      message: "cannot be combined with data",
    }),
    z.refine(({ events, data, body, provider }) => !events || (data === undefined && body === undefined && !provider), {
      path: ["events"],
      message: "cannot be combined with data, body or provider",
    }),
  );

type SignConfig = z.output<typeof signOptions>;

function buildBody({ provider, id, type, data = {}, timestamp }: SignConfig): string {
  switch (provider) {
    case undefined:
      return JSON.stringify({ type, timestamp: new Date(timestamp), data });
    case "stripe":
      return JSON.stringify({ id, object: "event", type, ...(data as object) });
    case "slack":
      return JSON.stringify({ type: "event_callback", event_id: id, event: { type }, ...(data as object) });
    case "twilio":
      return new URLSearchParams(data as Record<string, string>).toString();
    default:
      return JSON.stringify(data);
  }
}

function buildBatch({ events, timestamp: createdAt }: SignConfig): { id: string; body: string } | undefined {
  const members = events?.map(({ id: eventId, type, data = {} }) => ({
    eventId,
    type,
    createdAt,
    body: JSON.stringify(data),
    mayBeEnvelope: false,
  }));
  return members && serializeBatch(members);
}

function createSigner({ secret, signingKey, endpointId }: SignConfig): Signer {
  if (secret !== undefined && signingKey === undefined) return createHmacSigner([secret]);
  if (secret === undefined && signingKey !== undefined && endpointId !== undefined) {
    return createEd25519Signer([parseSigningKey(signingKey)], endpointId);
  }
  throw new HooklaneError("INVALID_INPUT", "Pass either secret, or signingKey and endpointId.");
}

function createStandardHeaders(config: SignConfig, body: string, timestamp: string): Record<string, string> {
  const values = [config.id, timestamp, createSigner(config)(config.id, timestamp, Buffer.from(body))];
  return Object.fromEntries(
    config.headerPrefixes.flatMap((prefix) =>
      getSignatureHeaderNames(prefix).map((name, index) => [name, values[index] as string]),
    ),
  );
}

function createProviderHeaders(
  name: ProviderName,
  config: SignConfig,
  body: string,
  timestamp: string,
): Record<string, string> {
  const { secret, id, type, url } = config;
  if (secret === undefined) throw new HooklaneError("INVALID_INPUT", "provider needs secret.");
  if (name === "twilio" && url === undefined) throw new HooklaneError("INVALID_INPUT", 'provider "twilio" needs url.');
  const provider = PROVIDERS[name];
  const [signature] = provider.computeSignatures(secret, { ...readRawRequest(body, {}), url }, timestamp);
  if (signature === undefined) {
    const expectedHash = createHash("sha256").update(body).digest("hex");
    throw new HooklaneError("INVALID_INPUT", `bodySHA256 in url is not the hash of body; expected ${expectedHash}.`);
  }
  return provider.createHeaders({ id, type, timestamp, signature });
}

/** Builds a signed webhook request, for testing a receiver without a sender. */
export function signRequest(options: SignRequestOptions): SignedTestRequest {
  const parsed = parseOrThrow(signOptions, options, "INVALID_INPUT", "options");
  const config = { ...parsed, ...buildBatch(parsed) };
  const { provider, body = buildBody(config) } = config;
  const timestamp = String(Math.floor(config.timestamp / 1_000));
  const isForm = provider !== undefined && (/^\w+=/.test(body) || body === "");
  const headers = {
    "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
    ...(provider
      ? createProviderHeaders(provider, config, body, timestamp)
      : createStandardHeaders(config, body, timestamp)),
  };
  return { method: "POST", headers, body };
}
