import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createTestDatabase, postgresUrl, queryOnce } from "../support/postgres.ts";
import { PRISMA_OFFLINE } from "../support/prisma.ts";
import { type App, installApp, ROOT } from "./support.ts";

const SOURCES = join(ROOT, "test/package/nestjs");

async function createEnvironment() {
  const database = await createTestDatabase();
  onTestFinished(database.drop);
  return { DATABASE_URL: database.url, ATTEMPTS: "3" };
}

describe.skipIf(!postgresUrl).each([
  // NestJS 12 is ESM only, which Jest can require only with this flag.
  { version: 12, jestEnvironment: { NODE_OPTIONS: "--experimental-vm-modules" } },
  // Without the flag, Jest needs Hooklane's CommonJS build.
  { version: 11, jestEnvironment: {} },
])("CommonJS, NestJS $version and Prisma 7, without better-sqlite3", ({ version, jestEnvironment }) => {
  let app: App;

  beforeAll(async () => {
    const nest = ["common", "core", "platform-express", "testing"].map((name) => `@nestjs/${name}@${version}`);
    app = await installApp({
      from: "examples/nestjs-prisma",
      packages: [...nest, `@nestjs/config@${version === 11 ? 4 : version}`, "jest@30"],
    });
    for (const file of ["usage.ts", "usage-main.ts", "usage.spec.ts"]) {
      cpSync(join(SOURCES, file), join(app.directory, "src", file));
    }
    await app.run(["npm", "run", "build"], PRISMA_OFFLINE);
  });

  test("the example publishes, delivers from another process, verifies and deduplicates", async () => {
    const env = await createEnvironment();
    await app.run(["npm", "run", "migrate"], env);
    const lines = (await app.run(["npm", "start", "--silent"], env)).trim().split("\n");
    // The shop correctly warns if the worker is slow to start.
    expect(lines.filter((line) => !line.includes("Events are waiting, but no worker is alive."))).toEqual([
      "the shop answered 201, with no worker running",
      "the receiver shipped the order",
      "the receiver ignored a repeat",
      "the receiver answered 401 without a signature",
    ]);
    expect(await queryOnce(env.DATABASE_URL, "select from shipments")).toHaveLength(1);
  });

  test("an app written for @nestarc/webhook compiles, runs and exits", async () => {
    expect(await app.run(["node", "dist/usage-main.js"], await createEnvironment())).toBe("done\n");
  });

  test("the app's test passes under Jest", async () => {
    const env = { ...(await createEnvironment()), ...jestEnvironment };
    const report = await app.run(["npx", "jest", "--json", "--rootDir", "dist"], env);
    expect(JSON.parse(report)).toMatchObject({ numPassedTests: 1, numFailedTests: 0 });
  });
});

describe.skipIf(!postgresUrl).each([10, 11, 12])("NestJS %i from ESM", (version) => {
  let app: App;

  beforeAll(async () => {
    app = await installApp({
      packages: [`@nestjs/common@${version}`, `@nestjs/core@${version}`, "reflect-metadata", "rxjs@7", "pg@8"],
    });
    cpSync(join(SOURCES, "shutdown.mjs"), join(app.directory, "shutdown.mjs"));
  });

  test.for(["root", "before", "after", "deep", "global", "injected"])(
    "delivers, and on SIGTERM with a hanging receiver stops before the database module (%s) and exits",
    async (layout) => {
      const output = await app.run(["node", "shutdown.mjs", layout], await createEnvironment());
      expect(output.trim().split("\n")).toEqual(["delivered", "disconnecting with 0 lanes owned", "closed"]);
    },
  );
});
