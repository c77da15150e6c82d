import { getErrorMessage } from "../../api/errors.ts";
import type { Bridge, DialectName, HostRow } from "./bridge.ts";
import { createTransactionEndedError } from "./driver-errors.ts";
import { redactMysqlError, toMysqlRows } from "./mysql2.ts";

interface KyselyHandle {
  readonly isTransaction: boolean;
  readonly isCommitted?: boolean;
  readonly isRolledBack?: boolean;
  getExecutor(): {
    readonly adapter: { readonly supportsReturning: boolean };
    compileQuery(node: object, queryId: object): { sql: string };
  };
  withoutPlugins(): KyselyHandle;
  executeQuery(compiled: object): Promise<{ rows: HostRow[] }>;
}

const QUERY_ID = { queryId: "hooklane" };
const RAW_NODE = { kind: "RawNode", sqlFragments: [], parameters: [] };
const TRANSACTION_ENDED_MESSAGE = /^Transaction is already (commit|rolled back)/;

/** Kysely does not expose its dialect, but its placeholder and its support for RETURNING identify it. */
function getDialect(handle: KyselyHandle): DialectName | undefined {
  const executor = handle.getExecutor();
  const placeholder = executor.compileQuery({ kind: "ValueNode", value: "" }, QUERY_ID).sql;
  if (placeholder === "?") return executor.adapter.supportsReturning ? "sqlite" : "mysql";
  return placeholder === "$1" ? "postgres" : undefined;
}

function createKyselyBridge(dialect: DialectName): Bridge<KyselyHandle> {
  return {
    name: "Kysely",
    dialect,
    recognises: (candidate) => "getExecutor" in candidate && getDialect(candidate as KyselyHandle) === dialect,
    inTransaction: (handle) => handle.isTransaction && !handle.isCommitted && !handle.isRolledBack,
    async run(handle, { text, params }) {
      const compiled = { sql: text, parameters: params, query: RAW_NODE, queryId: QUERY_ID };
      try {
        // Plugins rewrite results: one of them parses every text that looks like JSON.
        const { rows } = await handle.withoutPlugins().executeQuery(compiled);
        return dialect === "mysql" ? toMysqlRows(rows) : rows;
      } catch (error) {
        if (TRANSACTION_ENDED_MESSAGE.test(getErrorMessage(error))) throw createTransactionEndedError("Kysely", error);
        throw dialect === "mysql" ? redactMysqlError(error as Error) : error;
      }
    },
  };
}

export const kyselyPostgresBridge = createKyselyBridge("postgres");

export const kyselySqliteBridge = createKyselyBridge("sqlite");

export const kyselyMysqlBridge = createKyselyBridge("mysql");
