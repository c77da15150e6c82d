import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { describeIssues, getErrorMessage, HooklaneError } from "../../api/errors.ts";
import { parseRetryAfter } from "../../destinations/http/retry-after.ts";
import { safeParse } from "../../validation/parse.ts";

const REQUEST_TIMEOUT_MS = 30_000;
const MAX_FAILED_ATTEMPTS = 6;
const MAX_THROTTLED_ATTEMPTS = 30;
const INITIAL_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 60_000;
const PAGE_SIZE = 250;

/** A token of the hosted service ends with its region, such as `.eu`. */
export function getDefaultServerUrl(token: string): string {
  const region = /\.(us|eu|in|ca|au)$/.exec(token)?.[1];
  return region ? `https://api.${region}.svix.com` : "https://api.svix.com";
}

/** A response that repeating the request would not change. */
export class SvixStatusError extends HooklaneError {
  readonly status: number;

  constructor(status: number, url: URL) {
    const hint = status === 401 || status === 403 ? "Check the token, and its region." : "Check serverUrl.";
    super("SOURCE_UNAVAILABLE", `Svix responded ${status} to GET ${url.origin}${url.pathname}. ${hint}`);
    this.status = status;
  }
}

/** Reads Svix's API. It sends only GET requests. */
export class SvixClient {
  readonly #baseUrl: string;
  readonly #token: string;
  readonly #signal: AbortSignal;
  /** The rate limit applies to the account, so a 429 delays every request until this time. */
  #resumeAt = 0;

  constructor(serverUrl: string, token: string, signal: AbortSignal) {
    this.#baseUrl = `${serverUrl.replace(/(\/api\/v1)?\/*$/, "")}/api/v1`;
    this.#token = token;
    this.#signal = signal;
  }

  async get<Output>(path: string, schema: z.ZodMiniType<Output>, query: Record<string, string> = {}): Promise<Output> {
    const url = new URL(this.#baseUrl + path);
    url.search = new URLSearchParams(query).toString();
    const text = await this.#readWithRetries(url);
    let json: unknown;
    try {
      json = JSON.parse(text);
    } catch {
      // The parser's message is omitted, because it quotes the response, which may contain a secret.
      throw new HooklaneError(
        "SOURCE_UNAVAILABLE",
        `The response to GET ${url.pathname} is not JSON. Check serverUrl.`,
      );
    }
    const result = safeParse(schema, json);
    if (!result.issues) return result.value;
    const message = `The response to GET ${url.pathname} does not match Svix's API. ${describeIssues(result.issues)}`;
    throw new HooklaneError("SOURCE_UNAVAILABLE", message);
  }

  /** Yields the pages of a list, in ascending order. */
  async *list<Item>(
    path: string,
    item: z.ZodMiniType<Item>,
    query: Record<string, string> = {},
  ): AsyncGenerator<Item[]> {
    const schema = z.object({ data: z.array(item), iterator: z.nullish(z.string()), done: z.boolean() });
    for (let iterator: string | undefined; ;) {
      const pageQuery = { ...query, limit: String(PAGE_SIZE), order: "ascending", ...(iterator && { iterator }) };
      const page: z.output<typeof schema> = await this.get(path, schema, pageQuery);
      yield page.data;
      if (page.done) return;
      if (!page.iterator || page.iterator === iterator) {
        throw new HooklaneError("SOURCE_UNAVAILABLE", `The list ${path} is not done, and has no new iterator.`);
      }
      iterator = page.iterator;
    }
  }

  async #send(url: URL): Promise<{ status: number; text: string; retryAfter: string | null }> {
    const response = await fetch(url, {
      headers: { authorization: `Bearer ${this.#token}`, accept: "application/json" },
      redirect: "manual",
      signal: AbortSignal.any([this.#signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]),
    });
    return { status: response.status, text: await response.text(), retryAfter: response.headers.get("retry-after") };
  }

  async #readWithRetries(url: URL): Promise<string> {
    const options = { signal: this.#signal };
    for (let failedCount = 0, throttledCount = 0; ;) {
      while (performance.now() < this.#resumeAt)
        await sleep(Math.max(1, this.#resumeAt - performance.now()), undefined, options);
      const { status, text, retryAfter } = await this.#send(url).catch((error) => {
        this.#signal.throwIfAborted();
        return { status: 0, text: getErrorMessage(error.cause ?? error), retryAfter: null };
      });
      if (status === 200) return text;
      const isThrottled = status === 429;
      if (!isThrottled && status !== 0 && (status < 500 || status === 501)) throw new SvixStatusError(status, url);
      const retryCount = isThrottled ? ++throttledCount : ++failedCount;
      if (retryCount === (isThrottled ? MAX_THROTTLED_ATTEMPTS : MAX_FAILED_ATTEMPTS)) {
        const cause = status === 0 ? text : `status ${status}`;
        const message = `GET ${url.origin}${url.pathname} failed ${retryCount} times (${cause}). Import again to continue.`;
        throw new HooklaneError("SOURCE_UNAVAILABLE", message);
      }
      const requestedMs = retryAfter === null ? null : parseRetryAfter(retryAfter, Date.now());
      const delayMs = Math.min(Math.max(requestedMs ?? 0, INITIAL_BACKOFF_MS * 2 ** (retryCount - 1)), MAX_BACKOFF_MS);
      if (isThrottled) this.#resumeAt = Math.max(this.#resumeAt, performance.now() + delayMs);
      else await sleep(delayMs, undefined, options);
    }
  }
}
