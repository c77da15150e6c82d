import type { Bridge, DialectName } from "./bridge.ts";
import { knexMysqlBridge, knexPostgresBridge } from "./knex.ts";
import { kyselyMysqlBridge, kyselyPostgresBridge } from "./kysely.ts";

interface EntityManager {
  getPlatform(): { getDefaultSchemaName(): string | undefined; getDefaultCharset(): string };
  getConnection(type: "write"): { getKnex?(): object; getClient?(): object; ensureConnection?(): Promise<void> };
  getTransactionContext(): object | undefined;
}

type MikroHandle = EntityManager | { readonly em: EntityManager };

function getEntityManager(handle: MikroHandle): EntityManager {
  return "em" in handle ? handle.em : handle;
}

function getDialect(manager: Partial<EntityManager> | undefined): DialectName | undefined {
  const platform = manager?.getTransactionContext && manager.getPlatform?.();
  if (platform?.getDefaultSchemaName() === "public") return "postgres";
  return platform?.getDefaultCharset() === "utf8mb4" ? "mysql" : undefined;
}

/** Runs statements on the ORM's pool. The entity manager itself would join any transaction that surrounds a call. */
class MikroOrmPool {
  readonly dialect: DialectName | undefined;
  readonly #manager: EntityManager;

  constructor(manager: EntityManager) {
    this.dialect = getDialect(manager);
    this.#manager = manager;
  }

  /** Not cached, because `orm.reconnect()` destroys and replaces the query builder. */
  async getQueryBuilder(): Promise<object> {
    const connection = this.#manager.getConnection("write");
    // The MySQL driver creates its query builder asynchronously, on first use.
    if (this.dialect === "mysql") await connection.ensureConnection?.();
    return (connection.getKnex?.() ?? connection.getClient?.()) as object;
  }
}

function createMikroOrmBridge(
  dialect: DialectName,
  knexBridge: Bridge,
  kyselyBridge: Bridge,
): Bridge<MikroHandle | MikroOrmPool> {
  // Version 6 is built on Knex, and 7 on Kysely. MikroORM's own `execute` would interpolate the values into the SQL.
  const getQueryBuilderBridge = (context: object): Bridge =>
    knexBridge.recognises(context) ? knexBridge : kyselyBridge;
  return {
    name: "MikroORM",
    dialect,
    recognises: (candidate) =>
      (candidate instanceof MikroOrmPool
        ? candidate.dialect
        : getDialect(getEntityManager(candidate as MikroHandle))) === dialect,
    inTransaction(handle) {
      const context = handle instanceof MikroOrmPool ? undefined : getEntityManager(handle).getTransactionContext();
      return context !== undefined && getQueryBuilderBridge(context).inTransaction(context);
    },
    pool: (client) => (client instanceof MikroOrmPool ? client : new MikroOrmPool(getEntityManager(client))),
    async run(handle, statement) {
      const context =
        handle instanceof MikroOrmPool
          ? await handle.getQueryBuilder()
          : (getEntityManager(handle).getTransactionContext() as object);
      return getQueryBuilderBridge(context).run(context, statement);
    },
  };
}

export const mikroOrmPostgresBridge = createMikroOrmBridge("postgres", knexPostgresBridge, kyselyPostgresBridge);

export const mikroOrmMysqlBridge = createMikroOrmBridge("mysql", knexMysqlBridge, kyselyMysqlBridge);
