import { type HttpResponse, joinHeaderValues } from "./http-result.ts";
import type { ResponseHeaders } from "./transport.ts";

/** A body of up to this size is read to its end, however little of it is stored, so that the socket can be reused. */
const MIN_READ_BYTES = 16_384;
/** The maximum size of one UTF-16 code unit in UTF-8 and GB 18030. */
const MAX_BYTES_PER_CHAR = 4;
/** HTML requires its encoding declaration to be within this many bytes. */
const DECLARATION_BYTES = 1_024;
const HEADER_CHARSET_PATTERN = /;\s*charset\s*=\s*["']?([\w:.-]+)/i;
const DECLARED_CHARSET_PATTERN = /<(?:meta\s[^<>]*charset|\?xml\s[^<>]*encoding)\s*=\s*["']?([\w:.-]+)/i;

/** As in a browser: the byte order mark, then `content-type`, then a declaration in an HTML or XML document. */
function detectCharset(body: Buffer, contentType: string): string | undefined {
  if (body[0] === 0xff && body[1] === 0xfe) return "utf-16le";
  if (body[0] === 0xfe && body[1] === 0xff) return "utf-16be";
  if (body[0] === 0xef && body[1] === 0xbb && body[2] === 0xbf) return "utf-8";
  const headerCharset = HEADER_CHARSET_PATTERN.exec(contentType)?.[1];
  if (headerCharset || contentType.includes("json")) return headerCharset;
  const declared = DECLARED_CHARSET_PATTERN.exec(body.toString("latin1", 0, DECLARATION_BYTES))?.[1];
  // A declaration that is readable as ASCII cannot be in UTF-16.
  return declared && /^utf-?16/i.test(declared) ? undefined : declared;
}

function decodeBody(body: Buffer, contentType: string): string {
  const charset = detectCharset(body, contentType);
  try {
    if (charset && !/^utf-?8$/i.test(charset)) return new TextDecoder(charset).decode(body);
  } catch {
    // `TextDecoder` does not support this charset.
  }
  return body.toString().replace(/^\ufeff/, "");
}

/** Buffers the start of a response body. It does not decompress. */
export class ResponseReader implements HttpResponse {
  readonly status: number;
  readonly headers: ResponseHeaders;
  isComplete = false;
  readonly #chunks: Buffer[] = [];
  #remainingBytes: number;

  constructor(status: number, headers: ResponseHeaders, responseChars: number) {
    this.status = status;
    this.headers = headers;
    // One more character than `responseChars` shows that the body was truncated.
    this.#remainingBytes = Math.max(MIN_READ_BYTES, MAX_BYTES_PER_CHAR * (responseChars + 1));
  }

  get text(): string {
    if (this.#chunks.length === 0) return "";
    return decodeBody(Buffer.concat(this.#chunks), joinHeaderValues(this.headers["content-type"]) ?? "");
  }

  /** Returns false if the body has exceeded the read limit. */
  add(chunk: Buffer): boolean {
    if (this.#remainingBytes > 0) this.#chunks.push(chunk.subarray(0, this.#remainingBytes));
    this.#remainingBytes -= chunk.length;
    return this.#remainingBytes >= 0;
  }
}
