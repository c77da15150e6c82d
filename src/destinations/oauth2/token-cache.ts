import { LRUCache } from "lru-cache";
import type { IssuedToken } from "./token-request.ts";

const MAX_CACHE_BYTES = 32 * 1024 * 1024;
const ENTRY_OVERHEAD_BYTES = 512;
/** A token is replaced this long before it expires, or at half of its lifetime if that is later. */
const RENEWAL_MARGIN_MS = 60_000;
/** How long a receiver's 401 does not replace a token that was itself obtained after a 401 and never accepted. */
const REJECTION_BACKOFF_MS = 30_000;

export interface Token {
  readonly value: string;
  /** Epoch milliseconds. */
  readonly renewAt: number;
  /** Epoch milliseconds before which a 401 does not replace the token. Set to 0 once the receiver accepts it. */
  replaceableAt: number;
}

/** The current token of each endpoint. Concurrent requests share one token request. */
export class TokenCache {
  readonly #tokens = new LRUCache<string, Token>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: ({ value }) => value.length + ENTRY_OVERHEAD_BYTES,
  });
  /** Each entry has at least one request in flight that waits for it, so the scheduler bounds their number. */
  readonly #pending = new Map<string, Promise<Token>>();

  /** Returns a token other than `rejected`, and calls `requestToken` if there is none. Failures are not cached. */
  getToken(key: string, requestToken: () => Promise<IssuedToken>, rejected?: Token): Token | Promise<Token> {
    const cached = this.#tokens.get(key);
    if (cached && cached !== rejected && Date.now() < cached.renewAt) return cached;
    this.#tokens.delete(key);
    return this.#pending.getOrInsertComputed(key, () =>
      this.#renew(key, requestToken, rejected !== undefined).finally(() => this.#pending.delete(key)),
    );
  }

  async #renew(key: string, requestToken: () => Promise<IssuedToken>, isAfterRejection: boolean): Promise<Token> {
    const requestedAt = Date.now();
    const { value, lifetimeMs } = await requestToken();
    const renewAt = requestedAt + lifetimeMs - Math.min(RENEWAL_MARGIN_MS, lifetimeMs / 2);
    const token = { value, renewAt, replaceableAt: isAfterRejection ? Date.now() + REJECTION_BACKOFF_MS : 0 };
    this.#tokens.set(key, token);
    return token;
  }
}
