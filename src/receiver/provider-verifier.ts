import { createHash } from "node:crypto";
import * as z from "zod/mini";
import type { Duration } from "../api/common.ts";
import { EventValidationError } from "../api/errors.ts";
import type { EventSchemas } from "../api/events.ts";
import { equalsInConstantTime } from "../crypto/constant-time.ts";
import { standardSchema } from "../validation/event-schema.ts";
import { duration } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { PROVIDER_NAMES, PROVIDERS, type ProviderName } from "./providers/index.ts";
import type { ProviderRequest } from "./providers/provider.ts";
import {
  createSignatureError,
  parseRecentTimestamp,
  type RawBody,
  type RequestHeaders,
  readRawRequest,
} from "./request.ts";
import { type ReceivedEvent, validateEvent } from "./typed-event.ts";

export interface ProviderVerifierOptions<Schemas extends EventSchemas = EventSchemas> {
  provider: ProviderName;
  /** The signing secrets, as the provider shows them. A signature from any one of them is accepted. */
  secrets: readonly string[];
  /** The maximum difference between the signed time, if the provider signs one, and the current time. Default 5m. */
  tolerance?: Duration;
  /** Schemas of the whole payload, by the provider's event type. */
  events?: Schemas;
}

export interface ProviderRequestOptions {
  /** The absolute URL that the provider requested, with its query. Required for Twilio, which signs it. */
  url?: string | URL;
}

export interface ProviderSigned {
  /** The provider's id for deduplication or, if the request has none, a hash of its signed content. */
  id: string;
  /** When the request was signed. `null` if the provider signs no time. */
  timestamp: Date | null;
  /** Headers to send with the 2xx response. */
  responseHeaders: Record<string, string>;
}

/** A `challenge` is Slack's `url_verification`. Respond with 200, `responseHeaders` and `responseBody`. */
export type ProviderReceived<Schemas extends EventSchemas = EventSchemas> = ProviderSigned &
  (ReceivedEvent<Schemas> | { kind: "challenge"; responseBody: string });

export interface ProviderVerifier<Schemas extends EventSchemas = EventSchemas> {
  /** Verifies the signature and timestamp, then parses and validates the payload. */
  verify(body: RawBody, headers: RequestHeaders, options?: ProviderRequestOptions): Promise<ProviderReceived<Schemas>>;
  /** Verifies only the signature and timestamp, so the body may have any format. Throws if either is invalid. */
  verifySignature(body: RawBody, headers: RequestHeaders, options?: ProviderRequestOptions): ProviderSigned;
}

export const providerSecret = z
  .string("must be a string. Is its environment variable set?")
  .check(z.trim(), z.minLength(1, "is empty"));

const providerOptions = z.strictObject({
  provider: z.enum(PROVIDER_NAMES),
  secrets: z.array(providerSecret, "must be a list").check(z.minLength(1, "must not be empty")),
  tolerance: z._default(duration(1_000), 300_000),
  events: z.optional(z.record(z.string(), standardSchema)),
});

function toNonEmptyString(value: unknown): string | null {
  return typeof value === "string" && value !== "" ? value : null;
}

function readProviderRequest(
  body: RawBody,
  headers: RequestHeaders,
  options?: ProviderRequestOptions,
): ProviderRequest {
  return { ...readRawRequest(body, headers), url: options?.url?.toString() };
}

export function createProviderVerifier<Schemas extends EventSchemas>(
  options: ProviderVerifierOptions<Schemas>,
): ProviderVerifier<Schemas> {
  const config = parseOrThrow(providerOptions, options, "INVALID_OPTION", "options");
  const provider = PROVIDERS[config.provider];
  const signsUrl = config.provider === "twilio";

  /** Returns the signed time. */
  function authenticate(request: ProviderRequest): Date | null {
    const { signatures, timestamp } = provider.readSignatures(request);
    const isValid = config.secrets
      .flatMap((secret) => provider.computeSignatures(secret, request, timestamp))
      .some((expected) =>
        signatures.some((actual) => equalsInConstantTime(Buffer.from(actual), Buffer.from(expected))),
      );
    if (!isValid) {
      const urlHint = signsUrl ? ", that url is the one that Twilio requested" : "";
      throw createSignatureError(
        `No signature matches. Check that the secret is this endpoint's${urlHint}, and that the body is exactly as it arrived.`,
      );
    }
    return timestamp === null ? null : parseRecentTimestamp(timestamp, config.tolerance, "The signed time");
  }

  /** Returns undefined if the body is not in the provider's format. */
  function tryParsePayload(request: ProviderRequest): unknown {
    try {
      return provider.parsePayload(request);
    } catch {
      return undefined;
    }
  }

  function resolveId(id: unknown, { url = "", body }: ProviderRequest): string {
    return (
      toNonEmptyString(id) ??
      `sha256:${createHash("sha256")
        .update(signsUrl ? url : "")
        .update(body)
        .digest("hex")}`
    );
  }

  return {
    verifySignature(body, headers, requestOptions) {
      const request = readProviderRequest(body, headers, requestOptions);
      const timestamp = authenticate(request);
      const { id } = provider.identifyEvent(request, tryParsePayload(request));
      return { id: resolveId(id, request), timestamp, responseHeaders: {} };
    },
    async verify(body, headers, requestOptions) {
      const request = readProviderRequest(body, headers, requestOptions);
      const timestamp = authenticate(request);
      const data = tryParsePayload(request);
      if (data === undefined) {
        const message = "is not JSON or a form in UTF-8. Use verifySignature for other bodies";
        throw new EventValidationError([{ path: "body", message }]);
      }
      const { id, type, challenge } = provider.identifyEvent(request, data);
      const signed: ProviderSigned = { id: resolveId(id, request), timestamp, responseHeaders: {} };
      if (typeof challenge === "string") {
        return {
          ...signed,
          kind: "challenge",
          responseHeaders: { "content-type": "text/plain" },
          responseBody: challenge,
        };
      }
      return { ...signed, ...(await validateEvent<Schemas>(config.events, { type: toNonEmptyString(type), data })) };
    },
  };
}
