import * as z from "zod/mini";
import type { Duration } from "../api/common.ts";
import { EventValidationError, HooklaneError } from "../api/errors.ts";
import type { EventSchemas } from "../api/events.ts";
import { headerPrefixList } from "../crypto/signature-headers.ts";
import { parseBatchedEvents } from "../domain/batch.ts";
import { getEventData } from "../util/json/parse.ts";
import { standardSchema } from "../validation/event-schema.ts";
import { duration } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { type BatchItem, parsePublishedAt, validateBatch } from "./batch.ts";
import { jwksSchema, type PublicKeyEntry, selectPublicKeys } from "./jwks.ts";
import { jwksUrlSchema, MIN_FETCH_INTERVAL_MS, RemoteKeySet } from "./remote-key-set.ts";
import {
  createSignatureError,
  decodeBody,
  parseRecentTimestamp,
  type RawBody,
  type RequestHeaders,
  readRequest,
  type SignedRequest,
} from "./request.ts";
import { createV1aKey, createV1Key, createV2aKey, type TrustedKey } from "./trusted-keys.ts";
import { type ReceivedEvent, type Untyped, validateEvent } from "./typed-event.ts";

export interface VerifierOptions<Schemas extends EventSchemas = EventSchemas> {
  /** `whsec_…`, for `v1`. A signature from any one of them is accepted. */
  secrets?: readonly string[];
  /** `whpk_…`, or the sender's JWKS, for `v2a`. A signature from any one of them is accepted. */
  publicKeys?: readonly string[] | { keys: readonly object[] };
  /** The URL of the sender's JWKS, whose keys count as `publicKeys`. It is fetched on first use. */
  jwksUrl?: string | URL;
  /** How long the keys of `jwksUrl` are cached. Default 10m. */
  jwksMaxAge?: Duration;
  /** The id that the sender assigned to this endpoint. Required for `v2a`. Never read it from the request. */
  endpointId?: string;
  /** Accepts the deprecated `v1a`, whose signatures are not bound to an endpoint. */
  allowV1a?: boolean;
  /** The maximum difference between `webhook-timestamp` and the current time. Default 5m. */
  tolerance?: Duration;
  /** The first prefix whose signature header is present is read. Default `["webhook", "svix"]`. */
  headerPrefixes?: readonly string[];
  /** If false, `data` is the whole body, even if the body has a `data` member. Default true. */
  envelope?: boolean;
  events?: Schemas;
}

export interface Signed {
  /** The `webhook-id`, which is the same on every attempt. */
  id: string;
  /** When this attempt was signed. */
  timestamp: Date;
  /** Headers to send with the 2xx response: `webhook-challenge-response` for a challenge, otherwise none. */
  responseHeaders: Record<string, string>;
}

export type Received<Schemas extends EventSchemas = EventSchemas> = Signed &
  (ReceivedEvent<Schemas> | { kind: "challenge" });

export interface ReceivedBatch<Schemas extends EventSchemas = EventSchemas> extends Signed {
  /** In the order of the body. One for a request that is not a batch, and none for a challenge. */
  events: BatchItem<Schemas>[];
}

export interface Verifier<Schemas extends EventSchemas = EventSchemas> {
  /** Verifies the signature and timestamp, then parses the body and validates its `data`. */
  verify(body: RawBody, headers: RequestHeaders): Promise<Received<Schemas>>;
  /** Like `verify`, for an endpoint that has `batch`. It also accepts single events. */
  verifyBatch(body: RawBody, headers: RequestHeaders): Promise<ReceivedBatch<Schemas>>;
  /** Verifies only the signature and timestamp, so the body need not be JSON. Throws if either is invalid. */
  verifySignature(body: RawBody, headers: RequestHeaders): Signed;
  /** Like `verifySignature`, and required instead of it if `jwksUrl` is set. */
  verifySignatureAsync(body: RawBody, headers: RequestHeaders): Promise<Signed>;
}

const keyList = z.array(z.string("must be a string. Is its environment variable set?"), "must be a list");

const verifierOptions = z.strictObject({
  secrets: z._default(keyList, []),
  publicKeys: z._default(z.union([keyList, jwksSchema], "must be a list of whpk_ keys, or a JWKS"), []),
  jwksUrl: z.optional(jwksUrlSchema),
  jwksMaxAge: z._default(duration(MIN_FETCH_INTERVAL_MS), 600_000),
  endpointId: z.optional(z.string().check(z.trim(), z.regex(/^[^.]+$/, "must not be empty or contain a dot"))),
  allowV1a: z.optional(z.boolean()),
  tolerance: z._default(duration(1_000), 300_000),
  headerPrefixes: z._default(headerPrefixList, ["webhook", "svix"]),
  envelope: z._default(z.boolean(), true),
  events: z.optional(z.record(z.string(), standardSchema)),
});

type VerifierConfig = z.output<typeof verifierOptions>;

function createPublicKeys(
  { endpointId, allowV1a }: VerifierConfig,
  { publicKey, expiresAt }: PublicKeyEntry,
): TrustedKey[] {
  return [
    ...(endpointId === undefined ? [] : [createV2aKey(publicKey, endpointId)]),
    ...(allowV1a ? [createV1aKey(publicKey, endpointId)] : []),
  ].map((key) => ({ ...key, expiresAt }));
}

function createLocalKeys(config: VerifierConfig): TrustedKey[] {
  const { secrets, publicKeys, jwksUrl, endpointId, allowV1a } = config;
  const entries = Array.isArray(publicKeys)
    ? publicKeys.map((publicKey) => ({ publicKey, expiresAt: Number.POSITIVE_INFINITY }))
    : selectPublicKeys(publicKeys);
  const usesPublicKeys = entries.length > 0 || jwksUrl !== undefined;
  if (secrets.length === 0 && !usesPublicKeys) {
    throw new HooklaneError(
      "INVALID_OPTION",
      "There is no key to verify with. Pass secrets, Ed25519 publicKeys or jwksUrl.",
    );
  }
  if (usesPublicKeys && endpointId === undefined && !allowV1a) {
    throw new HooklaneError(
      "INVALID_OPTION",
      `${jwksUrl ? "jwksUrl" : "publicKeys"} needs endpointId: the id that the sender assigned to this endpoint.`,
    );
  }
  return [...secrets.map(createV1Key), ...entries.flatMap((entry) => createPublicKeys(config, entry))];
}

function getSignatures({ signatures }: SignedRequest, version: string): string[] {
  return signatures.filter((text) => text.startsWith(`${version},`)).map((text) => text.slice(version.length + 1));
}

function isSigner(key: TrustedKey, request: SignedRequest): boolean {
  const signatures = getSignatures(request, key.version);
  const isExpired = Date.now() >= (key.expiresAt ?? Number.POSITIVE_INFINITY);
  return signatures.length > 0 && !isExpired && key.verifyAny(request, signatures);
}

function createMismatchError(request: SignedRequest, versions: readonly string[]): HooklaneError {
  const signedVersions = versions.filter((version) => getSignatures(request, version).length > 0);
  if (signedVersions.length === 0) {
    return createSignatureError(
      `The request has no ${versions.join(" or ")} signature. v1 needs secrets, v2a publicKeys and endpointId, and v1a allowV1a.`,
    );
  }
  const expiryHint = signedVersions.some((version) => version !== "v1") ? " and not past its not_after" : "";
  return createSignatureError(
    `No signature matches. Check that the key is this endpoint's${expiryHint}, and that the body is exactly as it arrived.`,
  );
}

function parseBody(body: Buffer, hasEnvelope: boolean): Untyped & { timestamp: unknown } {
  try {
    const parsed = JSON.parse(decodeBody(body));
    return {
      type: typeof parsed?.type === "string" ? parsed.type : null,
      data: hasEnvelope ? getEventData(parsed) : parsed,
      timestamp: hasEnvelope ? parsed?.timestamp : null,
    };
  } catch {
    throw new EventValidationError([
      { path: "body", message: "is not JSON in UTF-8. Use verifySignature for other bodies" },
    ]);
  }
}

export function createStandardVerifier<Schemas extends EventSchemas>(
  options: VerifierOptions<Schemas>,
): Verifier<Schemas> {
  const config = parseOrThrow(verifierOptions, options, "INVALID_OPTION", "options");
  const { jwksUrl, headerPrefixes } = config;
  const localKeys = createLocalKeys(config);
  const remoteKeys =
    jwksUrl === undefined
      ? undefined
      : new RemoteKeySet(jwksUrl, config.jwksMaxAge, (entry) => createPublicKeys(config, entry));
  const remoteVersions = remoteKeys ? [...(config.endpointId ? ["v2a"] : []), ...(config.allowV1a ? ["v1a"] : [])] : [];
  const versions = [...new Set([...localKeys.map(({ version }) => version), ...remoteVersions])];

  function toSigned(request: SignedRequest, key: TrustedKey | undefined): Signed {
    if (!key) throw createMismatchError(request, versions);
    const timestamp = parseRecentTimestamp(request.timestamp, config.tolerance, `${request.headerPrefix}-timestamp`);
    const challengeResponse = request.challenge && key.respondToChallenge?.(request.challenge);
    return {
      id: request.id,
      timestamp,
      responseHeaders: challengeResponse ? { "webhook-challenge-response": challengeResponse } : {},
    };
  }

  async function authenticate(request: SignedRequest): Promise<Signed> {
    const isRequestSigner = (key: TrustedKey): boolean => isSigner(key, request);
    const localKey = localKeys.find(isRequestSigner);
    const needsRemoteKeys = !localKey && remoteVersions.some((version) => getSignatures(request, version).length > 0);
    return toSigned(request, needsRemoteKeys ? await remoteKeys?.findKey(isRequestSigner) : localKey);
  }

  return {
    verifySignature(body, headers) {
      if (remoteKeys) {
        throw new HooklaneError(
          "INVALID_OPTION",
          "verifySignature cannot fetch jwksUrl. Await verifySignatureAsync instead.",
        );
      }
      const request = readRequest(body, headers, headerPrefixes);
      return toSigned(
        request,
        localKeys.find((key) => isSigner(key, request)),
      );
    },
    verifySignatureAsync: async (body, headers) => authenticate(readRequest(body, headers, headerPrefixes)),
    async verify(body, headers) {
      const request = readRequest(body, headers, headerPrefixes);
      const signed = await authenticate(request);
      if (request.challenge !== undefined) return { ...signed, kind: "challenge" };
      // As an event without a type, a batch would be acknowledged and ignored by most receivers.
      if (parseBatchedEvents(request.id, request.body)) {
        throw new HooklaneError(
          "INVALID_INPUT",
          "The request is a batch of events. Call verifyBatch instead of verify.",
        );
      }
      return { ...signed, ...(await validateEvent<Schemas>(config.events, parseBody(request.body, config.envelope))) };
    },
    async verifyBatch(body, headers) {
      const request = readRequest(body, headers, headerPrefixes);
      const signed = await authenticate(request);
      if (request.challenge !== undefined) return { ...signed, events: [] };
      const batched = parseBatchedEvents(request.id, request.body);
      if (batched) return { ...signed, events: await validateBatch<Schemas>(config.events, batched) };
      const parsed = parseBody(request.body, config.envelope);
      const event = await validateEvent<Schemas>(config.events, parsed);
      return { ...signed, events: [{ ...event, id: signed.id, publishedAt: parsePublishedAt(parsed.timestamp) }] };
    },
  };
}
