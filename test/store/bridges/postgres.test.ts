import { registerPostgresConformanceTests } from "./conformance.ts";
import { connectSequelize, loadPostgresDrivers } from "./drivers.ts";

const drivers = loadPostgresDrivers(import.meta.url);

registerPostgresConformanceTests("pg", drivers.pg);
registerPostgresConformanceTests("postgres.js 4", drivers.postgresJs);
registerPostgresConformanceTests("Prisma 7", drivers.prisma);
registerPostgresConformanceTests("Prisma 8", drivers.prisma8);
registerPostgresConformanceTests("Prisma 8, with cursors", (url, max) => drivers.prisma8(url, max, { cursor: {} }));
registerPostgresConformanceTests("Drizzle on pg", drivers.drizzleOnPg);
registerPostgresConformanceTests("Drizzle on postgres.js", drivers.drizzleOnPostgresJs);
registerPostgresConformanceTests("Kysely, with plugins that rewrite results", drivers.kysely);
registerPostgresConformanceTests("TypeORM 1", drivers.typeorm);
registerPostgresConformanceTests("TypeORM 1, with a QueryRunner", drivers.typeormQueryRunner);
registerPostgresConformanceTests("Knex", drivers.knex);
registerPostgresConformanceTests("MikroORM 7", drivers.mikroOrm);
registerPostgresConformanceTests("Sequelize 6", connectSequelize);
registerPostgresConformanceTests("pg, pipelined", (url, max) => drivers.pg(url, max, { pipeline: true }));
registerPostgresConformanceTests("Drizzle on pg, pipelined", (url, max) =>
  drivers.drizzleOnPg(url, max, { pipeline: true }),
);
registerPostgresConformanceTests("pg behind PgBouncer", drivers.pg, { pgbouncer: true });
registerPostgresConformanceTests("Prisma 7 behind PgBouncer", drivers.prisma, { pgbouncer: true });
registerPostgresConformanceTests("Prisma 8 behind PgBouncer", drivers.prisma8, { pgbouncer: true });
