import { LRUCache } from "lru-cache";
import type { Transport } from "../http/transport.ts";
import { RequestTimeouts } from "../request-timeouts.ts";
import { type ConnectionRequest, PooledConnection } from "./pooled-connection.ts";

const IDLE_TIMEOUT_MS = 15_000;
/** An older connection gets no new message, so that a busy endpoint follows a changed DNS record. */
const MAX_CONNECTION_AGE_MS = 60_000;

/**
 * Keeps one current connection for each endpoint. A discarded connection closes when its last message ends, so there
 * are never more busy connections than messages in flight, which the scheduler limits.
 */
export class QueuePool {
  readonly timeouts = new RequestTimeouts();
  readonly #transport: Transport;
  readonly #current = new Map<string, PooledConnection>();
  readonly #idle: LRUCache<string, PooledConnection>;
  readonly #closing = new Set<Promise<void>>();

  constructor(transport: Transport, maxIdleCount: number) {
    this.#transport = transport;
    this.#idle = new LRUCache({
      max: maxIdleCount,
      ttl: IDLE_TIMEOUT_MS,
      ttlAutopurge: true,
      disposeAfter: (connection, _key, reason) => {
        if (reason !== "delete") this.discard(connection);
      },
    });
  }

  /** The caller must pass the result to `release`. */
  acquire(request: ConnectionRequest): PooledConnection {
    const previous = this.#current.get(request.key);
    if (previous && performance.now() - previous.openedAt > MAX_CONNECTION_AGE_MS) this.discard(previous);
    const connection = this.#current.getOrInsertComputed(
      request.key,
      () => new PooledConnection(this.#transport, request, this.discard),
    );
    this.#idle.delete(request.key);
    connection.messageCount++;
    connection.timeoutMs = request.timeoutMs;
    return connection;
  }

  /** After a timeout, `isReusable` is false: the connection may still buffer the message, and gets no others. */
  release(connection: PooledConnection, isReusable: boolean): void {
    if (!isReusable) this.discard(connection);
    if (--connection.messageCount > 0) return;
    if (this.#current.get(connection.key) === connection) this.#idle.set(connection.key, connection);
    else if (isReusable) this.#close(connection);
    else connection.destroy();
  }

  readonly discard = (connection: PooledConnection): void => {
    if (this.#current.get(connection.key) !== connection) return;
    this.#current.delete(connection.key);
    this.#idle.delete(connection.key);
    if (connection.messageCount === 0) this.#close(connection);
  };

  /** Ends the messages in flight with a local error, and closes every connection. */
  async close(): Promise<void> {
    this.timeouts.close();
    for (const connection of this.#current.values()) this.discard(connection);
    await Promise.all(this.#closing);
  }

  #close(connection: PooledConnection): void {
    const closing: Promise<void> = connection.close().then(() => void this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
