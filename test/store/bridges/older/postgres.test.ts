import { createRequire } from "node:module";
import { expect, test, vi } from "vitest";
import { registerPostgresConformanceTests } from "../conformance.ts";
import { loadPostgresDrivers } from "../drivers.ts";

// MikroORM 6 compares its version with the copies in the working directory, which are those of 7.
vi.stubEnv("MIKRO_ORM_ALLOW_VERSION_MISMATCH", "1");

const drivers = loadPostgresDrivers(import.meta.url);

test.for(["pg", "postgres", "prisma", "typeorm", "kysely", "@mikro-orm/core", "@mikro-orm/postgresql"])(
  "%s resolves to the older copy in this workspace",
  (name) => {
    const require = createRequire(import.meta.url);
    expect(require.resolve(name === "prisma" ? "prisma/package.json" : name)).toMatch(/older.node_modules/);
  },
);

registerPostgresConformanceTests("pg 8.16", drivers.pg);
registerPostgresConformanceTests("postgres.js 3", drivers.postgresJs, { detectsEnd: false });
registerPostgresConformanceTests("Prisma 6", drivers.prisma);
registerPostgresConformanceTests("TypeORM 0.3", drivers.typeorm);
registerPostgresConformanceTests("Kysely 0.28", drivers.kysely);
registerPostgresConformanceTests("MikroORM 6", drivers.mikroOrm);
