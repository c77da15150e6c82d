import DataLoader from "dataloader";
import { LRUCache } from "lru-cache";
import type { SenderFactory } from "../../destinations/destination.ts";
import type { EndpointConfigRow, StoredState } from "../../domain/revision.ts";
import { createEndpointClient, decryptCredentials, type EndpointClient } from "../../endpoints/endpoint-client.ts";
import type { Context } from "../../runtime/context.ts";
import { readEndpointConfigs } from "../../store/queries/revisions.ts";
import { type EndpointConfig, toEndpointConfig } from "./endpoint-config.ts";

const MAX_CACHED_REVISIONS = 4_096;

/** A stored revision is missing or cannot be parsed. Reading it again would fail again. */
export class InvalidRevisionError extends Error {}

/** Caches the config and the client of each revision. Revisions are immutable, so entries need no invalidation. */
export class EndpointCache {
  readonly #context: Context;
  readonly #senders: SenderFactory;
  readonly #loader: DataLoader<number, EndpointConfig>;
  /** Keyed by the endpoint id and the `addressed` and `current` revisions of `getClient`. */
  readonly #clients = new LRUCache<string, Promise<EndpointClient>>({ max: MAX_CACHED_REVISIONS });

  constructor(context: Context, senders: SenderFactory) {
    this.#context = context;
    this.#senders = senders;
    const cacheMap = new LRUCache<number, Promise<EndpointConfig>>({ max: MAX_CACHED_REVISIONS });
    this.#loader = new DataLoader((revisions) => this.#readRevisions(revisions), { cacheMap, maxBatchSize: 500 });
  }

  parse({ revision, endpointId, state, settings }: EndpointConfigRow): EndpointConfig {
    const stored = { state: state as StoredState, settings: JSON.parse(settings) };
    return toEndpointConfig(revision, endpointId, stored, this.#context.config);
  }

  /** Reads a revision that was not returned with a lane's claim. */
  async load(revision: number): Promise<EndpointConfig> {
    try {
      return await this.#loader.load(revision);
    } catch (error) {
      // DataLoader caches per-key errors, but an operator can repair the row.
      this.#loader.clear(revision);
      throw error;
    }
  }

  evict(revision: number): void {
    this.#loader.clear(revision);
  }

  /** A lane retains its own client, so it is cached for the next claim only if creating it calls a vault. */
  getLaneClient(endpoint: EndpointConfig): Promise<EndpointClient> {
    return this.#context.config.vault ? this.getClient(endpoint, endpoint) : this.#createClient(endpoint, endpoint);
  }

  /**
   * Returns a client with the URL and credentials of `addressed`. It classifies responses by the settings of `current`,
   * and signs with the secrets of `current` if those of `addressed` have been revoked.
   */
  getClient(addressed: EndpointConfig, current: EndpointConfig): Promise<EndpointClient> {
    const key = `${current.endpointId} ${addressed.revision} ${current.revision}`;
    const cached = this.#clients.get(key);
    if (cached) return cached;
    const client = this.#createClient(addressed, current);
    this.#clients.set(key, client);
    // A vault failure may be transient.
    client.catch(() => this.#clients.delete(key));
    return client;
  }

  async #createClient(addressed: EndpointConfig, current: EndpointConfig): Promise<EndpointClient> {
    const { endpointId, settings } = addressed;
    const { secrets } = (settings.revocations === current.settings.revocations ? addressed : current).settings
      .credentials;
    try {
      const credentials = await decryptCredentials(this.#context, { ...settings.credentials, secrets });
      const statuses = {
        successStatuses: current.settings.successStatuses ?? [],
        retryStatuses: current.retry.statuses,
      };
      return await createEndpointClient(
        this.#senders,
        { endpointId, settings, credentials, ...statuses },
        this.#context.config,
      );
    } catch (error) {
      // `reseal` rewrites credentials in place, so the next read may return values that this process can decrypt.
      this.#loader.clear(addressed.revision);
      throw error;
    }
  }

  /** An invalid row fails only its own key, not the batch. */
  async #readRevisions(revisions: readonly number[]): Promise<(EndpointConfig | Error)[]> {
    const rows = await this.#context.db.run(readEndpointConfigs, { requested: revisions.map((seq) => ({ seq })) });
    const byRevision = new Map(rows.map((row) => [row.revision, row]));
    return revisions.map((revision) => {
      const row = byRevision.get(revision);
      if (!row) return new InvalidRevisionError(`Endpoint revision ${revision} is missing.`);
      try {
        return this.parse(row);
      } catch {
        // The parser's message is omitted: it quotes the settings, which can contain unencrypted secrets.
        return new InvalidRevisionError(`The settings of endpoint revision ${revision} cannot be parsed.`);
      }
    });
  }
}
