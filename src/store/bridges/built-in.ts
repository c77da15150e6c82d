import { betterSqlite3Bridge } from "./better-sqlite3.ts";
import type { Bridge } from "./bridge.ts";
import { drizzleMysqlBridge, drizzlePostgresBridge, drizzleSqliteBridge } from "./drizzle.ts";
import { knexMysqlBridge, knexPostgresBridge } from "./knex.ts";
import { kyselyMysqlBridge, kyselyPostgresBridge, kyselySqliteBridge } from "./kysely.ts";
import { mikroOrmMysqlBridge, mikroOrmPostgresBridge } from "./mikro-orm.ts";
import { mysql2Bridge } from "./mysql2.ts";
import { nodeSqliteBridge } from "./node-sqlite.ts";
import { pgBridge } from "./pg.ts";
import { postgresJsBridge } from "./postgres-js.ts";
import { prismaPostgresBridge, prismaSqliteBridge } from "./prisma.ts";
import { prisma8Bridge } from "./prisma-8.ts";
import { prismaMysqlBridge } from "./prisma-mysql.ts";
import { sequelizeMysqlBridge, sequelizePostgresBridge } from "./sequelize.ts";
import { typeormMysqlBridge, typeormPostgresBridge } from "./typeorm.ts";

export const POSTGRES_BRIDGES: readonly Bridge[] = [
  pgBridge,
  postgresJsBridge,
  prismaPostgresBridge,
  prisma8Bridge,
  drizzlePostgresBridge,
  kyselyPostgresBridge,
  typeormPostgresBridge,
  knexPostgresBridge,
  mikroOrmPostgresBridge,
  sequelizePostgresBridge,
];

export const SQLITE_BRIDGES: readonly Bridge[] = [
  nodeSqliteBridge,
  betterSqlite3Bridge,
  drizzleSqliteBridge,
  kyselySqliteBridge,
  prismaSqliteBridge,
];

export const MYSQL_BRIDGES: readonly Bridge[] = [
  mysql2Bridge,
  prismaMysqlBridge,
  drizzleMysqlBridge,
  kyselyMysqlBridge,
  typeormMysqlBridge,
  knexMysqlBridge,
  mikroOrmMysqlBridge,
  sequelizeMysqlBridge,
];

export const ALL_BRIDGES: readonly Bridge[] = [...POSTGRES_BRIDGES, ...SQLITE_BRIDGES, ...MYSQL_BRIDGES];
