import { setTimeout as sleep } from "node:timers/promises";
import type { Pool, PoolClient } from "pg";
import { runDetached } from "../../../util/async-context.ts";

const PING_INTERVAL_MS = 15_000;
const RECONNECT_DELAY_MS = 1_000;

/** Rejects when the connection breaks or stops responding, or when `stopSignal` aborts. */
async function monitorConnection(
  client: PoolClient,
  channel: string,
  stopSignal: AbortSignal,
  pingIntervalMs: number,
): Promise<never> {
  const endController = new AbortController();
  const end = (): void => endController.abort();
  client.on("error", end);
  stopSignal.addEventListener("abort", end, { signal: endController.signal });
  try {
    for (stopSignal.throwIfAborted(); ;) {
      // LISTEN is idempotent, so it also serves as a ping that detects a silently dropped connection.
      let hasResponded = false;
      client.query(`listen "${channel}"`).then(() => {
        hasResponded = true;
      }, end);
      await sleep(pingIntervalMs, undefined, { signal: endController.signal });
      if (!hasResponded) throw new Error("The LISTEN connection did not respond to a ping.");
    }
  } finally {
    end();
  }
}

/** Reserves one connection of `pool` until the returned function is called. A failure only loses hints. */
export function listen(
  pool: Pool,
  channel: string,
  onPayload: (payload: string) => void,
  pingIntervalMs = PING_INTERVAL_MS,
): () => void {
  const stop = new AbortController();
  const { signal } = stop;
  void runDetached(async () => {
    while (!signal.aborted) {
      const client = await pool.connect().catch(() => null);
      if (client) {
        // The event fires in the async context that opened the socket, which in the app's pool may be a request's.
        client.on("notification", ({ payload }) => runDetached(() => onPayload(payload ?? "")));
        await monitorConnection(client, channel, signal, pingIntervalMs).catch(() => {});
        // Destroyed, because it would stay subscribed to `channel` if it returned to the pool.
        client.release(true);
      }
      await sleep(RECONNECT_DELAY_MS, undefined, { signal }).catch(() => {});
    }
  });
  return () => stop.abort();
}
