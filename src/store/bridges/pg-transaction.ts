import type { EventEmitter } from "node:events";
import type { Statement } from "./bridge.ts";
import { createTransactionEndedError } from "./driver-errors.ts";

/** A pg client, used directly or through an ORM. */
export interface PgConnection {
  readonly connection?: EventEmitter;
  /** The statements that have been sent and have no response yet. pg has no public API for them. */
  readonly _activeQuery?: { text?: string } | null;
  readonly _sentQueryQueue?: readonly { text?: string }[];
  getTransactionStatus?(): string | null;
}

const trackedStatuses = new WeakMap<PgConnection, string>();

/** Before version 8.23 a client stores no status. It is assumed to be in a transaction on first use, then tracked. */
function getStatus(client: PgConnection): string | null | undefined {
  if (client.getTransactionStatus) return client.getTransactionStatus();
  if (!trackedStatuses.has(client)) {
    trackedStatuses.set(client, "T");
    client.connection?.prependListener("readyForQuery", ({ status }) => trackedStatuses.set(client, status));
  }
  return trackedStatuses.get(client);
}

const ENDS_TRANSACTION = /^\s*(commit|end|abort|rollback)\b(?![\w\s]*\bto\b)/i;

/** With `pipeline`, pg sends a statement without waiting for those before it, so the status lags behind. */
function isEndPending({ _activeQuery, _sentQueryQueue = [] }: PgConnection): boolean {
  return [_activeQuery, ..._sentQueryQueue].some((query) => ENDS_TRANSACTION.test(query?.text ?? ""));
}

/** A failed transaction (E) counts as open: the server's error is more specific than `INVALID_TRANSACTION`. */
export function isInTransaction(client: PgConnection): boolean {
  const status = getStatus(client);
  return (status === "T" || status === "E") && !isEndPending(client);
}

/** PostgreSQL text cannot contain NUL, so the server rejects the statement. Throwing instead hangs older clients. */
const INVALID_TEXT = "\0";

/**
 * pg queues statements, so one that is issued during a ROLLBACK would run after it in autocommit mode. pg calls
 * `toPostgres` only when it sends the statement, so the first parameter checks the transaction status again there.
 */
export async function runIfInTransaction<Rows>(
  library: string,
  client: PgConnection | undefined,
  { params }: Statement,
  run: (values: readonly unknown[]) => PromiseLike<Rows>,
): Promise<Rows> {
  if (!client?.connection || params.length === 0) return run(params);
  if (!isInTransaction(client)) throw createTransactionEndedError(library);
  let hasEnded = false;
  const guardedParameter = {
    toPostgres(): unknown {
      hasEnded = !isInTransaction(client);
      return hasEnded ? INVALID_TEXT : params[0];
    },
  };
  try {
    return await run([guardedParameter, ...params.slice(1)]);
  } catch (error) {
    throw hasEnded ? createTransactionEndedError(library) : error;
  }
}
