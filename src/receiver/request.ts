import { isAnyArrayBuffer, isUint8Array } from "node:util/types";
import { HooklaneError } from "../api/errors.ts";
import { getSignatureHeaderNames } from "../crypto/signature-headers.ts";

/** The body exactly as it arrived. */
export type RawBody = string | Uint8Array | ArrayBuffer;

/** Fetch's `Headers`, or an object such as Node's `request.headers`, with names in any case. */
export type RequestHeaders =
  { get(name: string): string | null | undefined } | Readonly<Record<string, string | readonly string[] | undefined>>;

/** Limits the CPU time that a forged request can use: each signature requires a verification. */
const MAX_SIGNATURES = 32;

export interface RawRequest {
  body: Buffer;
  /** `name` is in lower case. An empty header counts as missing. */
  readHeader(name: string): string | undefined;
  /** Throws `SIGNATURE_INVALID` if the header is missing. */
  requireHeader(name: string): string;
}

export interface SignedRequest {
  headerPrefix: string;
  id: string;
  timestamp: string;
  body: Buffer;
  /** Each is `version,base64`. */
  signatures: string[];
  challenge: string | undefined;
}

export function createSignatureError(message: string): HooklaneError {
  return new HooklaneError("SIGNATURE_INVALID", message);
}

function describeBody(body: unknown): string {
  if (body === undefined || body === null) return "missing";
  if (body instanceof Promise) return "a promise, which must be awaited first";
  if (typeof body === "object" && Symbol.asyncIterator in body) return "a stream, which must be read first";
  return "already parsed, and serializing it again may not produce the bytes that were signed";
}

function toBuffer(body: unknown): Buffer {
  if (typeof body === "string") return Buffer.from(body);
  if (isUint8Array(body)) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  if (isAnyArrayBuffer(body)) return Buffer.from(body);
  throw new HooklaneError(
    "RAW_BODY_REQUIRED",
    `The body is ${describeBody(body)}. Pass the raw string or bytes: use express.raw({ type: "*/*" }) before any ` +
      "express.json(), NestJS's rawBody option, or await request.arrayBuffer().",
  );
}

function createHeaderReader(headers: RequestHeaders): (name: string) => string | undefined {
  if (typeof headers !== "object" || headers === null) {
    throw new HooklaneError("INVALID_INPUT", "Pass the request's headers as the second argument, after the body.");
  }
  const { get } = headers;
  const findHeader = (name: string): unknown =>
    typeof get === "function"
      ? get.call(headers, name)
      : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];
  return (name) => [findHeader(name)].flat().join(" ").trim() || undefined;
}

export function readRawRequest(rawBody: RawBody, headers: RequestHeaders): RawRequest {
  const body = toBuffer(rawBody);
  const readHeader = createHeaderReader(headers);
  const requireHeader = (name: string): string => {
    const value = readHeader(name);
    if (value === undefined) throw createSignatureError(`The request has no ${name} header.`);
    return value;
  };
  return { body, readHeader, requireHeader };
}

/** Throws if `body` is not valid UTF-8. */
export function decodeBody(body: Buffer): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(body);
}

/** Returns `timestamp` if it is in epoch seconds. `label` names it in the error. */
export function validateTimestamp(timestamp: string, label: string): string {
  if (!/^\d{1,15}$/.test(timestamp)) throw createSignatureError(`${label} is not a whole number of seconds.`);
  return timestamp;
}

/** Throws `TIMESTAMP_OUT_OF_RANGE` unless `timestamp`, in epoch seconds, is within `toleranceMs` of now. */
export function parseRecentTimestamp(timestamp: string, toleranceMs: number, label: string): Date {
  const timeMs = Number(timestamp) * 1_000;
  const ageMs = Date.now() - timeMs;
  if (Math.abs(ageMs) <= toleranceMs) return new Date(timeMs);
  throw new HooklaneError(
    "TIMESTAMP_OUT_OF_RANGE",
    `${label} is more than ${toleranceMs / 1_000} s ${ageMs > 0 ? "old" : "ahead"}. ` +
      "The request is a replay, or one of the two clocks is wrong.",
  );
}

/** Reads the headers of the first of `prefixes` that has a signature. Headers of different prefixes are never combined. */
export function readRequest(rawBody: RawBody, headers: RequestHeaders, prefixes: readonly string[]): SignedRequest {
  const { body, readHeader, requireHeader } = readRawRequest(rawBody, headers);
  const headerPrefix = prefixes.find((prefix) => readHeader(`${prefix}-signature`)) ?? (prefixes[0] as string);
  const [idName, timestampName, signatureName] = getSignatureHeaderNames(headerPrefix);
  const id = requireHeader(idName);
  const timestamp = validateTimestamp(requireHeader(timestampName), timestampName);
  // A header that was sent twice arrives joined by a comma.
  const signatures = requireHeader(signatureName).split(/,?\s+/, MAX_SIGNATURES + 1);
  if (signatures.length > MAX_SIGNATURES) {
    throw createSignatureError(`${signatureName} contains more than ${MAX_SIGNATURES} signatures.`);
  }
  return { headerPrefix, id, timestamp, body, signatures, challenge: readHeader("webhook-challenge") };
}
