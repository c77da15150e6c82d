import type { Socket } from "node:net";
import type { Pool, PoolConnection } from "mysql2";
import { HooklaneError } from "../../../api/errors.ts";
import { runDetached } from "../../../util/async-context.ts";
import { withTimeout } from "../../../util/timeout.ts";
import type { HostRow, Statement } from "../../bridges/bridge.ts";
import { mysql2Bridge, queryMysql2 } from "../../bridges/mysql2.ts";
import { getErrorCode, isConnectionLostError, isReadOnlyError } from "../../database-errors.ts";
import { createStatement } from "./statement.ts";
import type { MysqlUrl } from "./url.ts";

const CONNECT_TIMEOUT_MS = 30_000;
const CLOSE_TIMEOUT_MS = 2_000;
/** A connection that was idle for longer is pinged before use: it may have been dropped during a process freeze. */
const MAX_UNVERIFIED_IDLE_MS = 5_000;
const PING_TIMEOUT_MS = 3_000;

const ERROR_SOURCE = { bridges: [mysql2Bridge] };

/** A server whose default is `autocommit = 0` would keep each connection on the snapshot of its first read. */
const INITIALIZE = createStatement("set autocommit = 1");

const getSocket = (connection: PoolConnection): Socket => (connection as unknown as { stream: Socket }).stream;

/** The pool that `mysql(url)` opens. Its sockets outlive the call that creates them, so it runs outside its async context. */
export class OwnedPool {
  readonly #url: MysqlUrl;
  readonly #size: number;
  /** Wall-clock times, because the monotonic clock can stop while the process is frozen. */
  readonly #lastUsedAt = new WeakMap<PoolConnection, number>();
  readonly #busyConnections = new Map<PoolConnection, Promise<unknown>>();
  #pool: Promise<Pool> | undefined;
  /** When a connection was last lost or read-only. Those used before then probably are too, so they are not reused. */
  #failedAt = 0;
  #isEnded = false;
  #usesPlaintext = false;

  constructor(url: MysqlUrl, size: number) {
    this.#url = url;
    this.#size = size;
  }

  run(statement: Statement): Promise<readonly HostRow[]> {
    return runDetached(() => this.#runStatement(statement));
  }

  async end(): Promise<void> {
    this.#isEnded = true;
    const pool = await this.#pool?.catch(() => undefined);
    if (!pool) return;
    await withTimeout<unknown>(Promise.allSettled(this.#busyConnections.values()), CLOSE_TIMEOUT_MS, () => {
      for (const connection of this.#busyConnections.keys())
        getSocket(connection).destroy(new Error("Pool is closed."));
    });
    await withTimeout<unknown>(new Promise((resolve) => pool.end(resolve)), CLOSE_TIMEOUT_MS, () => {});
  }

  async #runStatement(statement: Statement): Promise<readonly HostRow[]> {
    const connection = await this.#acquire();
    const rows = queryMysql2(connection, statement);
    this.#busyConnections.set(connection, rows);
    try {
      await rows;
      this.#lastUsedAt.set(connection, Date.now());
      // A script that only publishes can then exit without calling `close()`.
      getSocket(connection).unref();
      connection.release();
    } catch (error) {
      if (isConnectionLostError(error, ERROR_SOURCE) || isReadOnlyError(getErrorCode(error, ERROR_SOURCE))) {
        this.#failedAt = Date.now();
      }
      // A procedure that KILL QUERY has interrupted leaves its transaction open.
      connection.destroy();
    } finally {
      this.#busyConnections.delete(connection);
    }
    return rows;
  }

  async #acquire(): Promise<PoolConnection> {
    for (;;) {
      if (this.#isEnded) throw new Error("Pool is closed.");
      this.#pool ??= this.#createPool();
      const pool = await this.#pool.catch((error) => {
        // The next call tries again: a certificate file may be mounted later.
        this.#pool = undefined;
        throw error;
      });
      const connection = await this.#connect(pool);
      if (!connection) continue;
      getSocket(connection).ref();
      const lastUsedAt = this.#lastUsedAt.get(connection);
      if (lastUsedAt === undefined) {
        await queryMysql2(connection, INITIALIZE).catch((error) => {
          connection.destroy();
          throw error;
        });
        return connection;
      }
      const isRecent = Date.now() - lastUsedAt <= MAX_UNVERIFIED_IDLE_MS;
      if (lastUsedAt > this.#failedAt && (isRecent || (await ping(connection)))) return connection;
      connection.destroy();
      getSocket(connection).destroy();
    }
  }

  /** Returns null after it has replaced the pool with one that does not use TLS. */
  async #connect(pool: Pool): Promise<PoolConnection | null> {
    try {
      return await new Promise((resolve, reject) =>
        pool.getConnection((error, acquired) => (error ? reject(error) : resolve(acquired))),
      );
    } catch (error) {
      if (!this.#url.allowsPlaintext || getErrorCode(error, ERROR_SOURCE) !== "HANDSHAKE_NO_SSL_SUPPORT") throw error;
      if (!this.#usesPlaintext) [this.#usesPlaintext, this.#pool] = [true, undefined];
      return null;
    }
  }

  async #createPool(): Promise<Pool> {
    const mysql2 = await loadMysql2();
    return mysql2.createPool({
      ...this.#url.getOptions(),
      ...(this.#usesPlaintext && { ssl: undefined }),
      connectionLimit: this.#size,
      connectTimeout: CONNECT_TIMEOUT_MS,
      keepAliveInitialDelay: 10_000,
      connectAttributes: { program_name: "hooklane" },
    });
  }
}

/** mysql2 is an optional peer dependency: an app that passes its own client, or uses another database, does not need it. */
async function loadMysql2(): Promise<typeof import("mysql2")> {
  try {
    return (await import("mysql2")).default;
  } catch (cause) {
    if (!/^(ERR_)?MODULE_NOT_FOUND$/.test(getErrorCode(cause, ERROR_SOURCE))) throw cause;
    throw new HooklaneError("INVALID_OPTION", "A MySQL URL needs the package mysql2. Run: npm install mysql2", {
      cause,
    });
  }
}

function ping(connection: PoolConnection): Promise<boolean> {
  return withTimeout(
    new Promise((resolve) => connection.ping((error) => resolve(!error))),
    PING_TIMEOUT_MS,
    () => false,
  );
}
