import { globSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { CITUS_URL, IS_MYSQL_RUN, SHARD_COUNT } from "./test/support/selected-databases.ts";
import tsconfig from "./tsconfig.json" with { type: "json" };

const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [source]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(source as string, import.meta.url)),
}));

const ALL_FILES = "test/**/*.test.ts";
const MYSQL_ONLY_FILES = ["test/**/mysql/*.test.ts", "test/**/mysql.test.ts"];
const CITUS_ONLY_FILES = "test/**/citus/*.test.ts";

const MYSQL_SUITE = /\b(onEach[A-Z]\w+|onMysql|inNestApp)\(/;
/** The tests of the HTTP APIs use SQLite, except in a sharded run. */
const SHARDED_SUITE = /\b(onEach[A-Z]\w+|onPostgres|inNestApp|startApi\w*|createRouteFixture)\(/;

const UNSHARDED_FILES = [
  // The migration steps and query plans of one schema.
  "test/store/schema/migrate.test.ts",
  "test/**/*plans.test.ts",
  // These set the number of shards themselves.
  "test/sharding/**",
  // Hundreds of cases of authorization and parsing, each with a new database. `openapi.test.ts` calls every route.
  "test/http/{access,authentication,mounting,field-errors,null-fields}.test.ts",
  // It counts fake timers, and a pg pool sets timers too.
  "test/http/concurrency.test.ts",
];

function listFilesWithout(suite: RegExp): string[] {
  return globSync(ALL_FILES, { exclude: ["**/node_modules", CITUS_ONLY_FILES, ...MYSQL_ONLY_FILES] }).filter(
    (path) => !suite.test(readFileSync(path, "utf8")),
  );
}

/** These files reset modules or change global state permanently, so each needs a process of its own. */
const ISOLATED_FILES = [
  "test/destinations/queue/sqs.test.ts",
  "test/event-types/event-types.test.ts",
  "test/http/two-builds.test.ts",
  "test/telemetry/tracing.test.ts",
];

/** Loading and optimizing the engine again for each file would cost more than most files' tests. */
const SHARED_PROCESS = { isolate: false, restoreMocks: true, unstubEnvs: true };

/** `npm test` runs the projects whose names start with `core`. Each of the others has a script in package.json. */
const SPECIFIC_PROJECTS = [
  { name: "core-isolated", include: ISOLATED_FILES },
  {
    name: "cli",
    include: ["test/cli/**/*.test.ts"],
    globalSetup: ["test/cli/build.ts"],
    // Some tests start dozens of processes, one after another.
    testTimeout: 240_000,
    ...SHARED_PROCESS,
  },
  { name: "drivers", include: ["test/store/bridges/**/*.test.ts"] },
  { name: "portal", include: ["test/portal/**/*.test.ts"], ...SHARED_PROCESS },
  { name: "rabbitmq", include: ["test/destinations/queue/rabbitmq.test.ts"] },
];

const CORE_PROJECT = {
  name: "core",
  include: [ALL_FILES],
  exclude: SPECIFIC_PROJECTS.flatMap(({ include }) => include),
  ...SHARED_PROCESS,
};

export default defineConfig({
  resolve: { alias },
  test: {
    projects: [CORE_PROJECT, ...SPECIFIC_PROJECTS].map((test) => ({ extends: true, test })),
    exclude: [
      "**/node_modules/**",
      "test/package/**",
      ...(IS_MYSQL_RUN ? listFilesWithout(MYSQL_SUITE) : MYSQL_ONLY_FILES),
      ...(SHARD_COUNT ? [...listFilesWithout(SHARDED_SUITE), ...UNSHARDED_FILES] : []),
      ...(CITUS_URL && !SHARD_COUNT ? [] : [CITUS_ONLY_FILES]),
    ],
    // In a MySQL or sharded run, a group of tests for another database is empty.
    passWithNoTests: IS_MYSQL_RUN || SHARD_COUNT !== undefined,
    globalSetup: ["test/support/global-setup.ts", "test/support/template-setup.ts"],
    // Tests also wait for timers and the database, so two workers would leave two cores partly idle.
    maxWorkers: 3,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
  },
});
