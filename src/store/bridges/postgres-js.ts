import type { Bridge, HostRow } from "./bridge.ts";
import { createTransactionEndedError } from "./driver-errors.ts";

interface PostgresJsHandle {
  unsafe(text: string, params: readonly unknown[]): PromiseLike<HostRow[]>;
}

/** Version 4 raises these codes. Version 3 keeps running statements after the transaction has ended. */
export function isPostgresJsTransactionEnded(error: unknown): boolean {
  const code = (error as { code?: unknown } | undefined)?.code;
  return code === "UNSAFE_TRANSACTION" || code === "TRANSACTION_ROLLED_BACK";
}

export const postgresJsBridge: Bridge<PostgresJsHandle> = {
  name: "postgres.js",
  dialect: "postgres",
  recognises: (candidate) => typeof candidate === "function" && "unsafe" in candidate && "typed" in candidate,
  inTransaction: (handle) => "savepoint" in handle,
  pool: (client) => ("reserve" in client ? client : undefined),
  async run(handle, { text, params }) {
    try {
      return await handle.unsafe(text, params);
    } catch (error) {
      throw isPostgresJsTransactionEnded(error) ? createTransactionEndedError("postgres.js", error) : error;
    }
  },
};
