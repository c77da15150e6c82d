import pg from "pg";
import { getErrorMessage, HooklaneError } from "../../../api/errors.ts";
import { withTimeout } from "../../../util/timeout.ts";
import { translateDatabaseError } from "../../database-errors.ts";
import { resolveTlsOptions } from "./tls.ts";
import { parsePostgresUrl } from "./url.ts";

const CONNECT_TIMEOUT_MS = { singleHost: 30_000, multipleHosts: 10_000 };

const CLIENT_DEFAULTS: pg.ClientConfig = {
  application_name: "hooklane",
  keepAlive: true,
  keepAliveInitialDelayMillis: 10_000,
};

export interface Connector {
  pool: pg.Pool;
  /** Checks out a pooled connection or opens one. If the URL has several hosts, a new one leads to the primary. */
  connect(): Promise<pg.PoolClient>;
}

async function assertWritable(client: pg.Client, timeoutMs: number): Promise<void> {
  const result = await withTimeout(client.query("show transaction_read_only"), timeoutMs, () => undefined);
  if (!result) throw new Error("timeout expired");
  if (result.rows[0].transaction_read_only !== "off") throw new Error("it is read-only");
}

export function createConnector(url: string, poolOptions: pg.PoolConfig): Connector {
  const { hosts, settings } = parsePostgresUrl(url);
  const hasMultipleHosts = hosts.length > 1;
  const defaultTimeoutMs = hasMultipleHosts ? CONNECT_TIMEOUT_MS.multipleHosts : CONNECT_TIMEOUT_MS.singleHost;
  const timeoutMs = Number(settings.connect_timeout) > 0 ? Number(settings.connect_timeout) * 1_000 : defaultTimeoutMs;
  // pg reads the parameters of a `socket:` URL itself, and they override these.
  const clientConfig = {
    ...CLIENT_DEFAULTS,
    ssl: resolveTlsOptions(settings),
    sslnegotiation: settings.sslnegotiation as pg.ClientConfig["sslnegotiation"],
    enableChannelBinding: settings.channel_binding === "require" || settings.channel_binding === "prefer",
    connectionTimeoutMillis: timeoutMs,
  };
  /** The host for new connections. A failed connection attempt advances it. */
  let currentHostIndex = 0;
  const failedHostIndexes = new WeakMap<object, number>();

  class FailoverClient extends pg.Client {
    readonly #hostIndex = currentHostIndex;

    constructor() {
      super({ ...clientConfig, connectionString: hosts[currentHostIndex]?.connectionString });
      // A broken connection also rejects its query. Without a listener, the event would terminate the process.
      this.on("error", () => {});
    }

    override connect(): Promise<pg.Client>;
    override connect(callback: (error: Error) => void): void;
    override connect(callback?: (error: Error) => void): Promise<pg.Client> | undefined {
      if (!callback) return this.#connectToHost();
      this.#connectToHost().then(() => callback(undefined as never), callback);
      return undefined;
    }

    async #connectToHost(): Promise<pg.Client> {
      try {
        await super.connect();
        if (hasMultipleHosts) await assertWritable(this, timeoutMs);
        return this;
      } catch (error) {
        failedHostIndexes.set(error as object, this.#hostIndex);
        if (currentHostIndex === this.#hostIndex) currentHostIndex = (currentHostIndex + 1) % hosts.length;
        this.end().catch(() => {});
        throw error;
      }
    }
  }

  // The pool's timeout also limits the wait for a free connection, so `connect_timeout` does not shorten it.
  const connectionTimeoutMillis = Math.max(CONNECT_TIMEOUT_MS.singleHost, timeoutMs);
  const pool = new pg.Pool({ ...poolOptions, connectionTimeoutMillis, Client: FailoverClient });
  // The pool removes an idle connection that breaks, and then emits this event.
  pool.on("error", () => {});

  async function connectToPrimary(): Promise<pg.PoolClient> {
    const errorsByHostIndex = new Map<number, unknown>();
    // Concurrent calls advance `currentHostIndex` too, so one call can reach the same host twice.
    for (let attempt = 0; attempt < 2 * hosts.length && errorsByHostIndex.size < hosts.length; attempt++) {
      try {
        return await pool.connect();
      } catch (error) {
        const hostIndex = failedHostIndexes.get(error as object);
        if (hostIndex === undefined) throw error;
        errorsByHostIndex.set(hostIndex, error);
      }
    }
    const reasons = [...errorsByHostIndex].map(
      ([index, error]) => `${hosts[index]?.label}: ${getErrorMessage(translateDatabaseError(error, { bridges: [] }))}`,
    );
    const message = `No host in the database URL accepts writes. ${reasons.join("; ")}`;
    throw new HooklaneError("DATABASE_UNAVAILABLE", message, { cause: new AggregateError(errorsByHostIndex.values()) });
  }

  return { pool, connect: hasMultipleHosts ? connectToPrimary : () => pool.connect() };
}
