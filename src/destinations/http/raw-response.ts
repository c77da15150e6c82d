import { ResponseReader } from "./response-reader.ts";

const MAX_RECORDED_BYTES = 65_536;
const INTERIM_STATUS_PATTERN = /^HTTP\/1\.\d 1\d\d/;
const FINAL_STATUS_PATTERN = /^(?:\xef\xbb\xbf)?\s*HTTP\/\d(?:\.\d)?[ \t]+([2-9]\d\d)(?=\D)/i;
const HEADER_END_PATTERN = /\r?\n\r?\n/;
/** The offsets of the status code and of its last digit in `HTTP/1.1 100`. */
const STATUS_OFFSET = 9;
const LAST_DIGIT_OFFSET = 11;

function parseHeaderLines(lines: readonly string[]): Record<string, string[]> {
  const headers = new Map<string, string[]>();
  for (const line of lines) {
    const colonIndex = line.indexOf(":");
    if (colonIndex < 1) continue;
    headers.getOrInsert(line.slice(0, colonIndex).trim().toLowerCase(), []).push(line.slice(colonIndex + 1).trim());
  }
  return Object.fromEntries(headers);
}

/**
 * Records the first bytes of a response, so that its status still decides the outcome if undici's strict parser rejects
 * the headers. Otherwise an event that the receiver has accepted would be sent again until its attempts run out.
 */
export class RawResponse {
  /** Latin-1, starting at the first response that is not a complete 1xx response. */
  #text = "";
  #wasRequestIncomplete = false;

  /** Must be called before undici parses `chunk`. `isWriting` is true if part of the request is still unsent. */
  add(chunk: Buffer, isWriting: boolean): void {
    if (this.#text.length >= MAX_RECORDED_BYTES) return;
    this.#wasRequestIncomplete = isWriting;
    /** The index in `chunk` of the first character of `#text`. */
    let offset = -this.#text.length;
    this.#text += chunk.toString("latin1", 0, MAX_RECORDED_BYTES);
    while (INTERIM_STATUS_PATTERN.test(this.#text)) {
      // undici closes the socket on an unrequested 100 Continue, which RFC 9110 (15.2) requires clients to accept.
      // It ignores 102 Processing, so the status is rewritten in place.
      const digitIndex = offset + LAST_DIGIT_OFFSET;
      if (this.#text.startsWith("100", STATUS_OFFSET) && digitIndex >= 0) chunk.write("2", digitIndex);
      const headerEnd = HEADER_END_PATTERN.exec(this.#text);
      if (!headerEnd) return;
      const length = headerEnd.index + headerEnd[0].length;
      offset += length;
      this.#text = this.#text.slice(length);
    }
  }

  /**
   * Returns undefined if no final status arrived. It also does if the request was still being written, because the
   * parser's error closes the socket, and the receiver then has only part of the body.
   */
  parseLeniently(responseChars: number): ResponseReader | undefined {
    const statusMatch = FINAL_STATUS_PATTERN.exec(this.#text);
    if (!statusMatch || this.#wasRequestIncomplete) return undefined;
    const rest = this.#text.slice(statusMatch[0].length);
    const headerEnd = HEADER_END_PATTERN.exec(rest);
    const [, ...lines] = rest
      .slice(0, headerEnd?.index)
      .replace(/\r?\n[ \t]+/g, " ")
      .split(/\r?\n/);
    const headers = parseHeaderLines(lines);
    const response = new ResponseReader(Number(statusMatch[1]), headers, responseChars);
    if (headerEnd) {
      const body = Buffer.from(rest.slice(headerEnd.index + headerEnd[0].length), "latin1");
      response.isComplete = response.add(body) && headers["content-length"]?.[0] === String(body.length);
    }
    return response;
  }
}
