import { createHmac } from "node:crypto";
import { parseExact } from "../../util/json/parse.ts";
import { decodeBody, type RawRequest } from "../request.ts";

export interface ProviderRequest extends RawRequest {
  /** The URL that the provider requested. */
  url: string | undefined;
}

export interface ProviderSignatures {
  signatures: string[];
  /** Epoch seconds, exactly as signed. Null if the scheme signs no time. */
  timestamp: string | null;
}

/** A field that is not a non-empty string counts as absent. */
export interface EventIdentity {
  id: unknown;
  type: unknown;
  /** The text to respond with, if the request verifies the endpoint. */
  challenge?: unknown;
}

export interface HeaderFields {
  id: string;
  type: string;
  timestamp: string;
  signature: string;
}

/** One provider's signature scheme and event format. */
export interface Provider {
  /** Throws `SIGNATURE_INVALID` if a header is missing or malformed. */
  readSignatures(request: ProviderRequest): ProviderSignatures;
  /** Returns each signature that is valid for `request` under `secret`. */
  computeSignatures(secret: string, request: ProviderRequest, timestamp: string | null): string[];
  /** Throws if the body is not in the provider's format. */
  parsePayload(request: ProviderRequest): unknown;
  /** `payload` is undefined if the body could not be parsed. */
  identifyEvent(request: ProviderRequest, payload: unknown): EventIdentity;
  /** Returns the headers that the provider would send. */
  createHeaders(fields: HeaderFields): Record<string, string>;
}

export function computeHmac(algorithm: string, secret: string, ...parts: (string | Buffer)[]): Buffer {
  return parts.reduce((hmac, part) => hmac.update(part), createHmac(algorithm, secret)).digest();
}

export function parseJsonPayload({ body }: RawRequest): unknown {
  return parseExact(decodeBody(body));
}

/** A name with several distinct values maps to a list. */
export function parseForm(text: string): Record<string, string | string[]> {
  const fields = [...Map.groupBy(new URLSearchParams(text), ([name]) => name)].map(([name, pairs]) => {
    const values = [...new Set(pairs.map(([, value]) => value))];
    return [name, values.length === 1 ? values[0] : values];
  });
  return Object.fromEntries(fields);
}

/** Parses JSON, a form whose `payload` field is JSON, or any other form. `content-type` is unsigned, so it is ignored. */
export function parseJsonOrForm({ body }: RawRequest): unknown {
  const text = decodeBody(body);
  if (!/^\w+=/.test(text)) return parseExact(text);
  const form = parseForm(text);
  return typeof form.payload === "string" ? parseExact(form.payload) : form;
}

export function getMember(value: unknown, name: string): unknown {
  return (value as Record<string, unknown> | null | undefined)?.[name];
}
