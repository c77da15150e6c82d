import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pool } from "pg";
import { runDetached } from "../../../util/async-context.ts";
import { withTimeout } from "../../../util/timeout.ts";
import type { Statement } from "../../bridges/bridge.ts";
import type { Hint, Hints } from "../../store.ts";
import { listen } from "./listener.ts";
import { createPlainStatement } from "./migrate.ts";

/** After an `events` hint, the router polls at a high rate for longer than this interval, so few are needed. */
const MIN_INTERVAL_MS: Record<Hint, number> = { events: 100, lanes: 10 };
const FLUSH_TIMEOUT_MS = 500;

type PayloadListener = (payload: string) => void;

/** Returns a function that unsubscribes. */
export type Subscribe = (listener: PayloadListener) => () => void;

/** Reserves one connection of `pool` while any listener is subscribed. */
export function createSharedListener(pool: Pool | null, channel: string): Subscribe {
  const listeners = new Set<PayloadListener>();
  let stopListening: (() => void) | undefined;
  return (listener) => {
    if (!pool) return () => {};
    listeners.add(listener);
    stopListening ??= listen(pool, channel, (payload) => {
      for (const subscriber of listeners) subscriber(payload);
    });
    return () => {
      listeners.delete(listener);
      if (listeners.size > 0) return;
      stopListening?.();
      stopListening = undefined;
    };
  };
}

/** All shards use one channel, so a hint names its shard. */
export function createPostgresHints(
  channel: string,
  shardIndex: number,
  run: (statement: Statement) => Promise<unknown>,
  subscribe: Subscribe,
): Hints {
  const senderId = randomUUID();
  const pendingHints = new Set<Hint>();
  const activeHints = new Set<Hint>();

  const notify = (hint: Hint): Promise<unknown> =>
    run(
      createPlainStatement(`select pg_notify('${channel}', '${hint} ${senderId} ${shardIndex}')::text as sent`),
    ).catch(() => {});

  async function sendWhilePending(hint: Hint): Promise<void> {
    activeHints.add(hint);
    while (pendingHints.delete(hint)) {
      await notify(hint);
      await sleep(MIN_INTERVAL_MS[hint], undefined, { ref: false });
    }
    activeHints.delete(hint);
  }

  return {
    send(hint) {
      pendingHints.add(hint);
      if (!activeHints.has(hint)) void runDetached(() => sendWhilePending(hint));
    },
    async flush() {
      const sent = runDetached(() => Promise.all([...pendingHints].map(notify)));
      pendingHints.clear();
      await withTimeout<unknown>(sent, FLUSH_TIMEOUT_MS, () => {});
    },
    listen(onHint) {
      return subscribe((payload) => {
        const [hint, hintSenderId, hintShardIndex = 0] = payload.split(" ");
        if (hintSenderId === senderId || Number(hintShardIndex) !== shardIndex) return;
        if (hint === "events" || hint === "lanes") onHint(hint);
      });
    },
  };
}
