import type { FairnessKey } from "../destination.ts";
import { Connection } from "./connection.ts";
import { ConnectionUsage } from "./connection-usage.ts";
import type { Dialer } from "./dialer.ts";
import type { Peer } from "./tls-connector.ts";

/** An older connection is not reused, so that a busy endpoint follows a changed DNS record. */
const MAX_CONNECTION_AGE_MS = 60_000;

function isExpired(connection: Connection): boolean {
  return performance.now() - connection.dialedAt > MAX_CONNECTION_AGE_MS;
}

/**
 * Keeps idle connections for reuse. It never queues a request: the scheduler limits requests in flight, and a limit
 * for each origin would let one endpoint delay another on the same host.
 *
 * undici's `Agent` cannot replace it: `Agent` has no limit on idle sockets across origins, keys its pools by origin
 * and not by client certificate, and neither aborts a dial nor reports whether a request used a reused socket.
 */
export class ConnectionPool {
  readonly #dialer: Dialer;
  readonly #maxOpenCount: number;
  /** Least recently used first. An empty list is deleted when a socket of its peer closes. */
  readonly #idleByPeer = new Map<string, Connection[]>();
  readonly #usage: ConnectionUsage;
  #isClosed = false;

  /** Idle connections are closed while idle and busy ones together exceed `maxOpenCount`, over all pools with `usage`. */
  constructor(dialer: Dialer, maxOpenCount: number, usage: ConnectionUsage = new ConnectionUsage()) {
    this.#usage = usage;
    this.#dialer = dialer;
    this.#maxOpenCount = maxOpenCount;
  }

  /** Returns a new connection. The caller must pass it to `release` or `discard`. */
  open(peer: Peer, tenant: FairnessKey | undefined): Connection {
    const connection = new Connection(peer, this.#dialer, this.#removeIdle);
    connection.tenant = tenant;
    this.#usage.busyCount++;
    this.#evictIdleAbove(this.#maxOpenCount - this.#usage.busyCount);
    return connection;
  }

  /** Like `open`, but prefers the most recently used idle connection, which is the least likely to be stale. */
  acquire(peer: Peer, tenant: FairnessKey | undefined): Connection {
    const peerConnections = this.#idleByPeer.get(peer.key);
    for (let connection = peerConnections?.pop(); connection; connection = peerConnections?.pop()) {
      this.#usage.idle.removeNode(connection.idleNode);
      if (isExpired(connection)) {
        connection.destroy();
        continue;
      }
      connection.tenant = tenant;
      this.#usage.busyCount++;
      return connection;
    }
    return this.open(peer, tenant);
  }

  release(connection: Connection): void {
    if (this.#isClosed || connection.socket?.destroyed || isExpired(connection)) {
      this.discard(connection);
      return;
    }
    this.#usage.busyCount--;
    connection.isReused = true;
    this.#idleByPeer.getOrInsert(connection.peer.key, []).push(connection);
    this.#usage.idle.pushNode(connection.idleNode);
    this.#evictIdleAbove(this.#maxOpenCount - this.#usage.busyCount);
  }

  discard(connection: Connection): void {
    this.#usage.busyCount--;
    connection.destroy();
  }

  close(): void {
    this.#isClosed = true;
    for (const connection of [...this.#idleByPeer.values()].flat()) this.#removeIdle(connection);
  }

  #evictIdleAbove(maxIdleCount: number): void {
    const { idle } = this.#usage;
    while (idle.head && idle.length > maxIdleCount) idle.head.value.onClose(idle.head.value);
  }

  /** Destroys `connection` if it is idle. A busy connection is discarded by its request. */
  readonly #removeIdle = (connection: Connection): void => {
    const peerConnections = this.#idleByPeer.get(connection.peer.key) ?? [];
    if (connection.idleNode.list) {
      this.#usage.idle.removeNode(connection.idleNode);
      peerConnections.splice(peerConnections.indexOf(connection), 1);
      connection.destroy();
    }
    if (peerConnections.length === 0) this.#idleByPeer.delete(connection.peer.key);
  };
}
