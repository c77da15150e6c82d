import type { Bridge, HostRow } from "./bridge.ts";
import { redactStatementValues } from "./driver-errors.ts";
import { queryMysql2 } from "./mysql2.ts";
import { type PgConnection, runIfInTransaction } from "./pg-transaction.ts";

interface QueryRunner {
  readonly isTransactionActive: boolean;
  query(text: string, params: readonly unknown[]): Promise<HostRow[]>;
  connect(): Promise<PgConnection>;
  release(): Promise<void>;
}

interface DataSource {
  readonly options?: { readonly type?: string };
  createQueryRunner(): QueryRunner;
}

/** A `DataSource`, an `EntityManager` or a `QueryRunner`. In version 0.3, `dataSource` is named `connection`. */
interface TypeormHandle {
  readonly dataSource?: DataSource;
  readonly connection?: DataSource;
  readonly queryRunner?: QueryRunner;
}

function getDataSource(handle: TypeormHandle): DataSource {
  return handle.dataSource ?? handle.connection ?? (handle as DataSource);
}

function getQueryRunner(handle: TypeormHandle): QueryRunner | undefined {
  return "isTransactionActive" in handle ? (handle as QueryRunner) : handle.queryRunner;
}

export const typeormPostgresBridge: Bridge<TypeormHandle> = {
  name: "TypeORM",
  dialect: "postgres",
  recognises: (candidate) =>
    "query" in candidate && getDataSource(candidate as TypeormHandle).options?.type === "postgres",
  inTransaction: (handle) => getQueryRunner(handle)?.isTransactionActive === true,
  pool: (client) => (getQueryRunner(client) ? undefined : client),
  async run(handle, statement) {
    const callerRunner = getQueryRunner(handle);
    // Not `dataSource.query`, which add-ons patch to join whatever transaction surrounds the call.
    const runner = callerRunner ?? getDataSource(handle).createQueryRunner();
    try {
      const client = await callerRunner?.connect();
      return await runIfInTransaction("TypeORM", client, statement, (values) => runner.query(statement.text, values));
    } catch (error) {
      throw redactStatementValues(error as Error, (error as Error).message, ["parameters"]);
    } finally {
      if (!callerRunner) await runner.release();
    }
  },
};

/** Runs statements on the driver's connection, because TypeORM's errors and logs would contain their values. */
export const typeormMysqlBridge: Bridge<TypeormHandle> = {
  ...typeormPostgresBridge,
  dialect: "mysql",
  recognises: (candidate) =>
    "query" in candidate &&
    ["mysql", "mariadb"].includes(getDataSource(candidate as TypeormHandle).options?.type ?? ""),
  async run(handle, statement) {
    const callerRunner = getQueryRunner(handle);
    const runner = callerRunner ?? getDataSource(handle).createQueryRunner();
    try {
      return await queryMysql2(await runner.connect(), statement);
    } finally {
      if (!callerRunner) await runner.release();
    }
  },
};
