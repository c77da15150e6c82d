import type { SenderFactory } from "./destination.ts";
import { createHttpDestination } from "./http/http-destination.ts";
import type { TransportOptions } from "./http/http-transport.ts";
import type { QueuePool } from "./queue/index.ts";

const MAX_IDLE_QUEUE_CONNECTIONS = 1_000;
/** Idle queue connections are limited separately from HTTP sockets, to this share of `maxOpenConnections`. */
const IDLE_QUEUE_CONNECTION_SHARE = 0.1;

/** Creates the senders of every kind of endpoint. The code for queues is loaded with the first queue endpoint. */
export function createSenderFactory(
  options: TransportOptions & { maxOpenConnections: number; shardCount?: number },
): SenderFactory {
  const http = createHttpDestination(options);
  const idleLimit = Math.min(MAX_IDLE_QUEUE_CONNECTIONS, options.maxOpenConnections * IDLE_QUEUE_CONNECTION_SHARE);
  let pool: QueuePool | undefined;
  let isClosed = false;
  return {
    async createSender(settings) {
      if (!settings.queue) return http.createSender(settings);
      const [{ QueuePool, QueueSender }, transport] = await Promise.all([
        import("./queue/index.ts"),
        http.loadTransport(),
      ]);
      pool ??= new QueuePool(transport, Math.ceil(idleLimit / (options.shardCount ?? 1)));
      if (isClosed) await pool.close();
      return new QueueSender(pool, settings.queue, options.responseChars);
    },
    async close() {
      isClosed = true;
      await Promise.all([pool?.close(), http.close()]);
    },
  };
}
