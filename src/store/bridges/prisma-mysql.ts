import type { Bridge, HostRow, Statement } from "./bridge.ts";
import { createPrismaBridge, getPrismaSqlState, type PrismaHandle, translatePrismaError } from "./prisma.ts";

interface MariadbAdapter {
  underlyingDriver(): { query(text: string): Promise<unknown> };
  dispose(): Promise<void>;
}

interface PrismaMysqlHandle extends PrismaHandle {
  readonly _engineConfig?: { readonly adapter?: { connect(): Promise<MariadbAdapter> } };
  $executeRawUnsafe(text: string, ...params: unknown[]): PromiseLike<unknown>;
  $transaction(statements: readonly PromiseLike<unknown>[]): Promise<unknown[]>;
}

const RUN_PROCEDURE = "call hooklane_run_";
const READ_RESULT = "select cast(@hooklane_result as binary) as c0, cast((@hooklane_result := null) as char) as c1";

/** MySQL's error for a statement that cannot be prepared. */
const UNSUPPORTED_PREPARED_STATEMENT = "1295";

const baseBridge = createPrismaBridge("mysql", "mysql");
/** The latest call of each transaction. A call must read its result before the next one replaces it. */
const latestCalls = new WeakMap<object, Promise<unknown>>();

/** Prisma cannot decode the rows of a procedure, so it calls the variant that leaves them in a variable of the connection. */
async function callProcedure(handle: PrismaMysqlHandle, { text, params }: Statement): Promise<readonly HostRow[]> {
  const call = (): PromiseLike<unknown> =>
    handle.$executeRawUnsafe(text.replace(RUN_PROCEDURE, "call hooklane_execute_"), ...params);
  if (!baseBridge.inTransaction(handle)) {
    // A batch keeps both statements on one connection.
    return (await handle.$transaction([call(), handle.$queryRawUnsafe(READ_RESULT)]))[1] as HostRow[];
  }
  const rows = (latestCalls.get(handle) ?? Promise.resolve())
    .then(call)
    .then(() => handle.$queryRawUnsafe(READ_RESULT));
  latestCalls.set(
    handle,
    rows.catch(() => {}),
  );
  return rows;
}

/** Prisma prepares every statement, and CREATE PROCEDURE cannot be prepared. Its adapter's driver can send it as text. */
async function runWithoutResult(handle: PrismaMysqlHandle, { text, params }: Statement): Promise<void> {
  try {
    await handle.$executeRawUnsafe(text, ...params);
  } catch (error) {
    const factory = handle._engineConfig?.adapter;
    if (!factory || getPrismaSqlState(error) !== UNSUPPORTED_PREPARED_STATEMENT) throw error;
    const adapter = await factory.connect();
    try {
      await adapter.underlyingDriver().query(text);
    } finally {
      await adapter.dispose();
    }
  }
}

export const prismaMysqlBridge: Bridge<PrismaMysqlHandle> = {
  ...baseBridge,
  async run(handle, statement) {
    try {
      if (statement.text.startsWith(RUN_PROCEDURE)) return await callProcedure(handle, statement);
      if (statement.returnsRows) return await baseBridge.run(handle, statement);
      await runWithoutResult(handle, statement);
      return [];
    } catch (error) {
      throw translatePrismaError(error);
    }
  },
};
