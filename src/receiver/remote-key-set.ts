import * as z from "zod/mini";
import { getErrorMessage, HooklaneError } from "../api/errors.ts";
import { decodeKey32 } from "../crypto/base64.ts";
import { jwksSchema, type PublicKeyEntry, selectPublicKeys } from "./jwks.ts";
import type { TrustedKey } from "./trusted-keys.ts";

const FETCH_TIMEOUT_MS = 5_000;
/** The minimum time between fetches, so that forged requests cannot overload the sender. */
export const MIN_FETCH_INTERVAL_MS = 10_000;
/** How long after `maxAgeMs` the cached keys are still used while fetching fails. */
const MAX_STALE_MS = 3_600_000;
const MAX_JWKS_BYTES = 256 * 1024;
const MAX_KEYS = 32;

function isSecureUrl(text: string): boolean {
  const url = URL.parse(text);
  if (!url || url.username || url.password) return false;
  return (
    url.protocol === "https:" || (url.protocol === "http:" && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname))
  );
}

export const jwksUrlSchema: z.ZodMiniType<string> = z.pipe(
  z.transform((url: unknown) => (url instanceof URL ? url.href : url)),
  z.string().check(z.trim(), z.refine(isSecureUrl, "must be an https URL without a login, or http on loopback")),
);

async function readJson(response: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of response.body ?? []) {
    byteCount += chunk.byteLength;
    if (byteCount > MAX_JWKS_BYTES) throw new Error(`the response exceeds ${MAX_JWKS_BYTES} bytes`);
    chunks.push(chunk);
  }
  return new Response(Buffer.concat(chunks)).json().catch(() => undefined);
}

async function fetchPublicKeys(url: string): Promise<PublicKeyEntry[]> {
  // A redirect is not followed, because it could lead to plain HTTP.
  const response = await fetch(url, {
    headers: { accept: "application/jwk-set+json, application/json" },
    redirect: "manual",
    signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
  });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`the response has status ${response.status}`);
  }
  const { data } = jwksSchema.safeParse(await readJson(response));
  if (!data) throw new Error('the response is not a JWKS, which is {"keys":[…]}');
  const entries = selectPublicKeys(data).filter(
    ({ publicKey, expiresAt }) => expiresAt > Date.now() && !("problem" in decodeKey32(publicKey)),
  );
  if (entries.length > MAX_KEYS) throw new Error(`the JWKS has ${entries.length} keys; the maximum is ${MAX_KEYS}`);
  return entries;
}

/** Caches the keys of a JWKS URL. It fetches on demand, so it owns no timer. */
export class RemoteKeySet {
  readonly #url: string;
  readonly #maxAgeMs: number;
  readonly #createKeys: (entry: PublicKeyEntry) => TrustedKey[];
  #keys: TrustedKey[] = [];
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #attemptedAt = Number.NEGATIVE_INFINITY;
  #pendingFetch: Promise<void> | undefined;
  /** Set while the latest fetch has failed. */
  #error: HooklaneError | undefined;

  constructor(url: string, maxAgeMs: number, createKeys: (entry: PublicKeyEntry) => TrustedKey[]) {
    this.#url = url;
    this.#maxAgeMs = maxAgeMs;
    this.#createKeys = createKeys;
  }

  /**
   * Returns the key for which `isSigner` is true. If no cached key is, the sender may have added one, so it fetches
   * again. Rejects with `JWKS_UNAVAILABLE` if there is no such key and the latest fetch failed.
   */
  async findKey(isSigner: (key: TrustedKey) => boolean): Promise<TrustedKey | undefined> {
    const isFresh = performance.now() - this.#fetchedAt < this.#maxAgeMs;
    const testedKeys = isFresh ? this.#keys : undefined;
    const cachedKey = testedKeys?.find(isSigner);
    if (cachedKey) return cachedKey;
    await this.#refresh();
    const isUsable = performance.now() - this.#fetchedAt < this.#maxAgeMs + MAX_STALE_MS;
    const key = isUsable && this.#keys !== testedKeys ? this.#keys.find(isSigner) : undefined;
    if (!key && this.#error) throw this.#error;
    return key;
  }

  /** Concurrent callers share one fetch. Never rejects. */
  async #refresh(): Promise<void> {
    if (!this.#pendingFetch && performance.now() - this.#attemptedAt >= MIN_FETCH_INTERVAL_MS) {
      this.#pendingFetch = this.#fetchKeys().finally(() => {
        this.#attemptedAt = performance.now();
        this.#pendingFetch = undefined;
      });
    }
    await this.#pendingFetch;
  }

  async #fetchKeys(): Promise<void> {
    try {
      this.#keys = (await fetchPublicKeys(this.#url)).flatMap(this.#createKeys);
      this.#fetchedAt = performance.now();
      this.#error = undefined;
    } catch (cause) {
      // `fetch` reports a network error as "fetch failed", with the reason in `cause`.
      const reason = getErrorMessage((cause as Error).cause ?? cause);
      this.#error = new HooklaneError("JWKS_UNAVAILABLE", `jwksUrl could not be fetched: ${reason}.`, { cause });
    }
  }
}
