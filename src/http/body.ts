import { HooklaneError } from "../api/errors.ts";
import { losesDigits } from "../util/json/exact-number.ts";
import { parseJson } from "./event-json.ts";
import { isObject } from "./null-fields.ts";

/** The fields that a framework's body parser sets on Node's request. */
export interface ParsedRequest {
  readableEnded: boolean;
  rawBody?: unknown;
  body?: unknown;
}

/** The size limit of a body without events, and the allowance for an event's fields other than `data`. */
export const SMALL_BODY_BYTES = 256 * 1_024;

const MOUNT_ORDER_HINT = "Mount Hooklane before the app's body parser, or have the parser keep req.rawBody.";

/** Strips a byte-order mark, and throws on invalid UTF-8 instead of inserting replacement characters. */
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Returns the body as text. An empty body is returned as `{}`. */
export async function readBody(
  request: Request,
  incoming: ParsedRequest | undefined,
  maxBytes: number,
): Promise<string> {
  const contentLength = request.headers.get("content-length");
  if (Number(contentLength) > maxBytes) throw createBodyTooLargeError(maxBytes);
  if (contentLength === "0") return "{}";
  const bytes = incoming?.readableEnded
    ? getBytesFromParser(request, incoming)
    : await readBytes(request, contentLength, maxBytes);
  if (bytes.byteLength > maxBytes) throw createBodyTooLargeError(maxBytes);
  try {
    return utf8.decode(bytes) || "{}";
  } catch {
    throw new HooklaneError("INVALID_INPUT", "The body is not UTF-8 text. Send JSON in UTF-8, uncompressed.");
  }
}

/** Parses a body other than an event. Rejects a number that a JavaScript number would round. */
export function parseExactJson(text: string): unknown {
  const value = parseJson(text);
  if (isObject(value) && isObject(value.match)) value.match = (parseMatchJson(text) as typeof value).match;
  if (hasInexactNumber(value)) {
    throw new HooklaneError("INVALID_INPUT", "The body has a number beyond 2^53, which would be rounded. Quote it.");
  }
  return value;
}

/** Parses JSON that contains a `match`. A number that a double may round becomes `{ $number }`, which keeps its digits. */
export function parseMatchJson(text: string): unknown {
  try {
    return JSON.parse(text, (_key, value: unknown, { source = "" }) =>
      typeof value === "number" && (Math.abs(value) > Number.MAX_SAFE_INTEGER || losesDigits(value, source))
        ? { $number: source }
        : value,
    );
  } catch {
    // This throws for invalid JSON. Otherwise the nesting is too deep for a reviver, and validation rejects it.
    return parseJson(text);
  }
}

async function readBytes(request: Request, contentLength: string | null, maxBytes: number): Promise<Uint8Array> {
  if (request.bodyUsed) throw createBodyConsumedError("");
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // The HTTP server enforces Content-Length, so only a body without one needs counting.
    if (contentLength !== null) return new Uint8Array(await request.arrayBuffer());
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      chunks.push(chunk);
      size += chunk.byteLength;
      if (size > maxBytes) break;
    }
  } catch (cause) {
    throw new HooklaneError("INVALID_INPUT", "The request body is incomplete. Send the request again.", { cause });
  }
  if (size > maxBytes) throw createBodyTooLargeError(maxBytes);
  return Buffer.concat(chunks);
}

function getBytesFromParser(request: Request, { rawBody, body }: ParsedRequest): Uint8Array {
  const savedBody = rawBody ?? body;
  if (savedBody instanceof Uint8Array) return savedBody;
  if (typeof savedBody === "string") return Buffer.from(savedBody);
  if (body === undefined || !request.headers.get("content-type")?.includes("json")) {
    throw createBodyConsumedError(', and not as JSON: send "Content-Type: application/json"');
  }
  if (hasInexactNumber(body)) throw createBodyConsumedError(", and a number beyond 2^53 in it may have been rounded");
  return Buffer.from(JSON.stringify(body));
}

function hasInexactNumber(json: unknown): boolean {
  // Iterative, because the nesting depth has not been validated yet.
  const pending = [json];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return true;
    if (typeof value === "object" && value !== null) for (const member of Object.values(value)) pending.push(member);
  }
  return false;
}

function createBodyConsumedError(consequence: string): HooklaneError {
  return new HooklaneError("RAW_BODY_REQUIRED", `The app read the body first${consequence}. ${MOUNT_ORDER_HINT}`);
}

function createBodyTooLargeError(maxBytes: number): HooklaneError {
  return new HooklaneError("LIMIT_EXCEEDED", `The request body exceeds this route's limit of ${maxBytes} bytes.`);
}
