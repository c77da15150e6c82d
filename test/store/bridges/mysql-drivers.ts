import { createRequire } from "node:module";
import {
  type Connect,
  connectSequelize,
  createPrismaClientLoader,
  runInTransaction,
  wrapKysely,
  wrapPrisma,
} from "./drivers.ts";

/** How an app uses each MySQL library. */
export function loadMysqlDrivers() {
  const require = createRequire(import.meta.url);
  const loadPrismaClient = createPrismaClientLoader("mysql", import.meta.url);
  const createPool = (uri, connectionLimit, options = {}) =>
    require("mysql2").createPool({ uri, connectionLimit, ...options });

  function connectMysql2(pool, getHandle) {
    async function transaction(work) {
      const connection = await pool.promise().getConnection();
      await runInTransaction(
        (text) => connection.query(text),
        () => work(getHandle(connection)),
      ).finally(() => connection.release());
    }
    return { transaction, close: () => pool.promise().end() };
  }

  return {
    mysql2(url, max) {
      const pool = createPool(url, max);
      return { client: pool.promise(), ...connectMysql2(pool, (connection) => connection) };
    },
    mysql2WithCallbacks(url, max) {
      const options = { charset: "latin1", rowsAsArray: true, namedPlaceholders: true, typeCast: () => "rewritten" };
      const pool = createPool(url, max, options);
      pool.on("connection", (connection) =>
        connection.query("set sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE'"),
      );
      return { client: pool, ...connectMysql2(pool, ({ connection }) => connection) };
    },
    async prisma(url, connectionLimit) {
      const { hostname: host, port, username: user, password, pathname } = new URL(url);
      const config = { host, port: Number(port), user, password, database: pathname.slice(1), connectionLimit };
      const adapter = new (require("@prisma/adapter-mariadb").PrismaMariaDb)(config);
      return wrapPrisma(new (await loadPrismaClient())({ adapter }));
    },
    drizzle(url, max) {
      const pool = createPool(url, max).promise();
      const client = require("drizzle-orm/mysql2").drizzle(pool);
      return { client, transaction: (work) => client.transaction(async (tx) => work(tx)), close: () => pool.end() };
    },
    kysely(url, max) {
      const { Kysely, MysqlDialect, CamelCasePlugin, ParseJSONResultsPlugin } = require("kysely");
      const plugins = [new CamelCasePlugin(), new ParseJSONResultsPlugin()];
      return wrapKysely(new Kysely({ dialect: new MysqlDialect({ pool: createPool(url, max) }), plugins }));
    },
    async typeorm(url, poolSize) {
      const client = await new (require("typeorm").DataSource)({ type: "mysql", url, poolSize }).initialize();
      return { client, transaction: (work) => client.transaction(work), close: () => client.destroy() };
    },
    knex(connection, max) {
      const client = require("knex")({ client: "mysql2", connection, pool: { min: 0, max } });
      return {
        client,
        transaction: (work) => client.transaction(async (tx) => work(tx)),
        close: () => client.destroy(),
      };
    },
    async mikroOrm(clientUrl, max) {
      const discovery = { warnWhenNoEntities: false };
      const orm = await require("@mikro-orm/mysql").MikroORM.init({
        clientUrl,
        entities: [],
        discovery,
        pool: { min: 0, max },
      });
      return { client: orm.em, transaction: (work) => orm.em.transactional(work), close: () => orm.close() };
    },
    sequelize: connectSequelize,
  } satisfies Record<string, Connect>;
}
