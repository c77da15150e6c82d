import type { Client, PoolClient, QueryResult } from "pg";
import { getErrorMessage } from "../../../api/errors.ts";
import { runDetached } from "../../../util/async-context.ts";
import { withTimeout } from "../../../util/timeout.ts";
import { getErrorCode, isConnectionLostError, isReadOnlyError } from "../../database-errors.ts";
import type { Connector } from "./connector.ts";

const CLOSE_TIMEOUT_MS = 2_000;
const IDLE_TIMEOUT_MS = 60_000;
/** A connection that was idle for longer is pinged before use: it may have been dropped during a process freeze. */
const MAX_UNVERIFIED_IDLE_MS = 5_000;
const PING_TIMEOUT_MS = 3_000;

/** The connection that failed is the coordinator's to a node, so the pool's connections still serve the other nodes. */
const CITUS_NODE_FAILURE = /^connection to the remote node /;

const NO_BRIDGES = { bridges: [] };

interface ConnectionState {
  generation: number;
  /** Wall-clock time, because the monotonic clock can stop while the process is frozen. */
  lastUsedAt: number;
}

/**
 * The pool that `postgres(url)` opens, with the members of `pg.Pool` that the store uses. Its sockets and timers outlive
 * the call that creates them, so it runs outside the caller's async context.
 */
export class OwnedPool {
  /** `pgBridge` recognises a pool by this member. */
  readonly totalCount = 0;
  readonly options: { max: number };
  readonly #url: string;
  readonly #connections = new Map<PoolClient, ConnectionState>();
  #connector: Promise<Connector> | undefined;
  /** Incremented when a connection is lost or read-only. The others probably are too, so they are not reused. */
  #generation = 0;
  #isEnded = false;

  constructor(url: string, max: number) {
    this.#url = url;
    this.options = { max };
  }

  query(text: string, values: unknown[]): Promise<QueryResult> {
    return runDetached(() => this.#runQuery(text, values));
  }

  connect(): Promise<PoolClient> {
    return runDetached(() => this.#acquire());
  }

  async end(): Promise<void> {
    this.#isEnded = true;
    const connector = await this.#connector?.catch(() => undefined);
    if (!connector) return;
    // `pool.end()` waits for running statements without a time limit.
    await withTimeout(connector.pool.end(), CLOSE_TIMEOUT_MS, () => {
      for (const client of this.#connections.keys()) void (client as unknown as Client).end();
    });
  }

  async #runQuery(text: string, values: unknown[]): Promise<QueryResult> {
    const client = await this.#acquire();
    try {
      const result = await client.query(text, values);
      const state = this.#connections.get(client);
      if (state) state.lastUsedAt = Date.now();
      client.release();
      return result;
    } catch (error) {
      const isLost = isConnectionLostError(error, NO_BRIDGES) && !CITUS_NODE_FAILURE.test(getErrorMessage(error));
      if (isLost || isReadOnlyError(getErrorCode(error, NO_BRIDGES))) {
        this.#discardGenerationOf(client);
      }
      client.release(true);
      throw error;
    }
  }

  async #acquire(): Promise<PoolClient> {
    if (this.#isEnded) throw new Error("Cannot use a pool after calling end on the pool");
    this.#connector ??= this.#loadConnector();
    const connector = await this.#connector.catch((error) => {
      // The next call tries again: a certificate file may be mounted later.
      this.#connector = undefined;
      throw error;
    });
    for (;;) {
      const client = await connector.connect();
      const state = this.#connections.get(client);
      if (state?.generation === this.#generation) {
        if (Date.now() - state.lastUsedAt <= MAX_UNVERIFIED_IDLE_MS || (await ping(client))) return client;
        this.#discardGenerationOf(client);
      }
      client.release(true);
    }
  }

  #discardGenerationOf(client: PoolClient): void {
    if (this.#connections.get(client)?.generation === this.#generation) this.#generation++;
  }

  /** Imports pg on first use: it is slow to load, and an app that passes its own client does not need it. */
  async #loadConnector(): Promise<Connector> {
    const { createConnector } = await import("./connector.ts");
    // Without `allowExitOnIdle`, a script that only publishes would not exit until it called `close()`.
    const poolOptions = { ...this.options, idleTimeoutMillis: IDLE_TIMEOUT_MS, allowExitOnIdle: true };
    const connector = createConnector(this.#url, poolOptions);
    connector.pool
      .on("connect", (client) =>
        this.#connections.set(client, { generation: this.#generation, lastUsedAt: Date.now() }),
      )
      .on("remove", (client) => this.#connections.delete(client));
    return connector;
  }
}

function ping(client: PoolClient): Promise<boolean> {
  const succeeded = client.query("select 1").then(
    () => true,
    () => false,
  );
  return withTimeout(succeeded, PING_TIMEOUT_MS, () => false);
}
