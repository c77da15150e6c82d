import { createRequire } from "node:module";
import { afterAll } from "vitest";
import { generatePrismaClient } from "../../support/prisma.ts";

export interface ConnectedDriver {
  /** MikroORM only. */
  orm?: { reconnect(): Promise<void> };
  // biome-ignore lint/suspicious/noExplicitAny: each library has its own type
  client: any;
  transaction(work: (tx: object) => unknown): unknown;
  close(): unknown;
}

export type Connect = (url: string, max: number) => ConnectedDriver | Promise<ConnectedDriver>;

/** Generates the client once for a test file, when it is first needed. */
export function createPrismaClientLoader(provider: "postgresql" | "sqlite" | "mysql", from: string) {
  let generated: ReturnType<typeof generatePrismaClient> | undefined;
  afterAll(async () => (await generated)?.remove());
  return async () => {
    generated ??= generatePrismaClient(provider, { from });
    return (await generated).PrismaClient;
  };
}

export function wrapPrisma(client): ConnectedDriver {
  const timeouts = { maxWait: 60_000, timeout: 60_000 };
  return {
    client,
    transaction: (work) => client.$transaction(async (tx) => work(tx), timeouts),
    close: () => client.$disconnect(),
  };
}

export function wrapKysely(client): ConnectedDriver {
  return {
    client,
    transaction: (work) => client.transaction().execute(async (tx) => work(tx)),
    close: () => client.destroy(),
  };
}

export function connectSequelize(url: string, max: number): ConnectedDriver {
  const { Sequelize } = createRequire(import.meta.url)("sequelize");
  const client = new Sequelize(url, { logging: false, pool: { max } });
  return { client, transaction: (work) => client.transaction(async (tx) => work(tx)), close: () => client.close() };
}

export async function runInTransaction(run: (text: string) => unknown, work: () => unknown) {
  await run("begin");
  try {
    await work();
  } catch (error) {
    await run("rollback");
    throw error;
  }
  await run("commit");
}

/** How an app uses each PostgreSQL library, in the version that is installed for the module at `from`. */
export function loadPostgresDrivers(from: string) {
  const require = createRequire(from);
  const loadPrismaClient = createPrismaClientLoader("postgresql", from);
  const createPgPool = (connectionString, max, options = {}) =>
    new (require("pg").Pool)({ connectionString, max, ...options }).on("error", () => {});
  const createPostgresJs = (url, max) => {
    const postgres = require("postgres").default ?? require("postgres");
    return postgres(url, { max, transform: postgres.camel });
  };
  const createDataSource = (url, poolSize) =>
    new (require("typeorm").DataSource)({ type: "postgres", url, poolSize }).initialize();
  const wrapDrizzle = (client): ConnectedDriver => ({
    client,
    transaction: (work) => client.transaction(async (tx) => work(tx)),
    close: () => client.$client.end(),
  });

  return {
    pg(url, max, options = {}) {
      const client = createPgPool(url, max, options);
      async function transaction(work) {
        const tx = await client.connect();
        await runInTransaction(
          (text) => tx.query(text),
          () => work(tx),
        ).finally(() => tx.release());
      }
      return { client, transaction, close: () => client.end() };
    },
    postgresJs(url, max) {
      const client = createPostgresJs(url, max);
      return { client, transaction: (work) => client.begin(work), close: () => client.end() };
    },
    async prisma(connectionString, max) {
      const adapter = new (require("@prisma/adapter-pg").PrismaPg)({ connectionString, max });
      return wrapPrisma(new (await loadPrismaClient())({ adapter }));
    },
    prisma8(url, max, options = {}) {
      const { defineContract, postgres15, postgresDriver } = require("@prisma/orm-postgres/contract-builder");
      const contract = defineContract({ requiredCapabilities: [...postgres15, ...postgresDriver] });
      const pg = createPgPool(url, max);
      const client = require("@prisma/orm-postgres/runtime").default({ contract, pg, ...options });
      return {
        client,
        transaction: (work) => client.transaction(async (tx) => work(tx)),
        close: () => client.close().then(() => pg.end()),
      };
    },
    drizzleOnPg: (url, max, options = {}) =>
      wrapDrizzle(require("drizzle-orm/node-postgres").drizzle(createPgPool(url, max, options))),
    drizzleOnPostgresJs: (url, max) =>
      wrapDrizzle(require("drizzle-orm/postgres-js").drizzle(createPostgresJs(url, max))),
    kysely(url, max) {
      const { Kysely, PostgresDialect, CamelCasePlugin, ParseJSONResultsPlugin } = require("kysely");
      const plugins = [new CamelCasePlugin(), new ParseJSONResultsPlugin()];
      return wrapKysely(new Kysely({ dialect: new PostgresDialect({ pool: createPgPool(url, max) }), plugins }));
    },
    async typeorm(url, max) {
      const client = await createDataSource(url, max);
      return { client, transaction: (work) => client.transaction(work), close: () => client.destroy() };
    },
    async typeormQueryRunner(url, max) {
      const source = await createDataSource(url, max);
      async function transaction(work) {
        const tx = source.createQueryRunner();
        const methods = { begin: "startTransaction", commit: "commitTransaction", rollback: "rollbackTransaction" };
        await runInTransaction(
          (text) => tx[methods[text]](),
          () => work(tx),
        ).finally(() => tx.release());
      }
      return { client: source.manager, transaction, close: () => source.destroy() };
    },
    knex(connection, max) {
      const client = require("knex")({ client: "pg", connection, pool: { min: 0, max } });
      return {
        client,
        transaction: (work) => client.transaction(async (tx) => work(tx)),
        close: () => client.destroy(),
      };
    },
    async mikroOrm(clientUrl, max) {
      const { MikroORM } = require("@mikro-orm/postgresql");
      const discovery = { warnWhenNoEntities: false };
      const orm = await MikroORM.init({ clientUrl, entities: [], discovery, pool: { min: 0, max } });
      return { orm, client: orm.em, transaction: (work) => orm.em.transactional(work), close: () => orm.close() };
    },
  } satisfies Record<string, Connect>;
}
