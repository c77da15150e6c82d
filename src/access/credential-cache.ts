import type { Session } from "../store/database.ts";
import {
  type ApiKeyRow,
  type Revocation,
  selectApiKeys,
  selectRevocationTag,
  selectTokenIds,
  touchApiKey,
} from "../store/queries/credentials.ts";
import { runDetached } from "../util/async-context.ts";
import { LookupCache } from "./lookup-cache.ts";

/** A request relies on the cache only if the revocation tag was read at most this long before it arrived. */
const MAX_TAG_AGE_MS = 900;
/** From this age the tag is read in the background, so that steady traffic does not wait for it. */
const TAG_REFRESH_AGE_MS = 500;

/**
 * Caches API keys and token ids. Each process reads one row, the revocation tag, at most twice a second while it serves
 * requests, and discards the cache when the tag has changed. An idle process runs no query.
 */
export class CredentialCache {
  readonly #db: Session;
  readonly #apiKeys = new LookupCache((keyHashes) => this.#loadApiKeys(keyHashes));
  readonly #tokens = new LookupCache(async (ids) => {
    const rows = await this.#db.run(selectTokenIds(ids));
    return new Map(rows.map(({ id }) => [id, true]));
  });
  #tag: string | undefined;
  /** When the last successful read of the tag started, in `performance.now()` time. */
  #tagReadAt = Number.NEGATIVE_INFINITY;
  #tagRead: Promise<void> | undefined;

  constructor(db: Session) {
    this.#db = db;
  }

  /** Returns revoked and expired keys too. */
  async findApiKey(keyHash: string): Promise<ApiKeyRow | undefined> {
    await this.#discardIfStale();
    return this.#apiKeys.get(keyHash);
  }

  async hasToken(id: string): Promise<boolean> {
    await this.#discardIfStale();
    return (await this.#tokens.get(id)) ?? false;
  }

  /** Returns the number of credentials revoked. This process rejects them at once. */
  async revoke(revocation: Revocation): Promise<number> {
    const revokedCount = (await this.#db.run(revocation))[0]?.revoked ?? 0;
    this.#clear();
    return revokedCount;
  }

  #clear(): void {
    this.#apiKeys.clear();
    this.#tokens.clear();
  }

  async #discardIfStale(): Promise<void> {
    const arrivedAt = performance.now();
    while (arrivedAt - this.#tagReadAt > MAX_TAG_AGE_MS) await this.#refreshTag();
    // If this read fails, a request that has to wait for the next one reports the error.
    if (arrivedAt - this.#tagReadAt > TAG_REFRESH_AGE_MS) this.#refreshTag().catch(() => {});
  }

  #refreshTag(): Promise<void> {
    this.#tagRead ??= runDetached(() => this.#readTag()).finally(() => {
      this.#tagRead = undefined;
    });
    return this.#tagRead;
  }

  async #readTag(): Promise<void> {
    const startedAt = performance.now();
    const [row] = await this.#db.run(selectRevocationTag);
    if (!row || row.tag !== this.#tag) this.#clear();
    this.#tag = row?.tag;
    this.#tagReadAt = startedAt;
  }

  /** A key in use is loaded again whenever its cache entry expires, so loading also records the time of last use. */
  async #loadApiKeys(keyHashes: readonly string[]): Promise<Map<string, ApiKeyRow>> {
    const rows = await this.#db.run(selectApiKeys({ keyHashes }, keyHashes.length));
    for (const { id, revokedAt, expiresAt } of rows) {
      // One row for each statement, so that replicas cannot deadlock.
      if (revokedAt === null && (expiresAt ?? Infinity) > Date.now()) await this.#db.run(touchApiKey(id));
    }
    return new Map(rows.map((row) => [row.keyHash, row]));
  }
}
