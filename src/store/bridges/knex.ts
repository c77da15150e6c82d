import type { Bridge, DialectName, HostRow } from "./bridge.ts";
import { createTransactionEndedError, redactStatementValues } from "./driver-errors.ts";
import { toMysqlRows } from "./mysql2.ts";

interface KnexHandle {
  readonly client?: { readonly dialect?: string };
  readonly isTransaction?: boolean;
  isCompleted(): boolean;
  raw(text: string, params: readonly unknown[]): PromiseLike<unknown>;
}

/** Knex prefixes the driver's message with the statement and its interpolated values. */
function getDriverMessage({ message }: Error, fragments: readonly string[]): string {
  return message.split(`${fragments.at(-1)} - `).at(-1) as string;
}

function createKnexBridge(
  dialect: DialectName,
  knexDialect: string,
  getRows: (result: unknown) => readonly HostRow[],
): Bridge<KnexHandle> {
  return {
    name: "Knex",
    dialect,
    recognises: (candidate) => "raw" in candidate && (candidate as KnexHandle).client?.dialect === knexDialect,
    inTransaction: (handle) => handle.isTransaction === true && !handle.isCompleted(),
    async run(handle, { fragments, params }) {
      try {
        return getRows(await handle.raw(fragments.join("?"), params));
      } catch (error) {
        if ((error as Error).message.startsWith("Transaction query already complete"))
          throw createTransactionEndedError("Knex");
        throw redactStatementValues(error as Error, getDriverMessage(error as Error, fragments), ["sql"]);
      }
    },
  };
}

/** An app's `postProcessResponse` may already have unwrapped `rows`. */
export const knexPostgresBridge = createKnexBridge("postgres", "postgresql", (result) =>
  Array.isArray(result) ? result : (result as { rows: HostRow[] }).rows,
);

export const knexMysqlBridge = createKnexBridge("mysql", "mysql", (result) => toMysqlRows((result as unknown[])[0]));
