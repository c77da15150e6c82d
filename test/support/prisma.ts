import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

/** Keeps `prisma generate` from downloading engines, which clients with a driver adapter never run. */
export const PRISMA_OFFLINE = {
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  PRISMA_QUERY_ENGINE_LIBRARY: process.execPath,
  CHECKPOINT_DISABLE: "1",
};

/** Generates a client with the Prisma that is installed for the module at `from`. */
export async function generatePrismaClient(
  provider: "postgresql" | "sqlite" | "mysql",
  { from = import.meta.url, models = "" } = {},
) {
  const require = createRequire(from);
  const prisma = dirname(require.resolve("prisma/package.json"));
  // The generated code has to find the matching @prisma/client.
  const cache = join(prisma, "../.cache");
  mkdirSync(cache, { recursive: true });
  const directory = mkdtempSync(join(cache, "prisma-client-"));
  const needsUrl = require("prisma/package.json").version.startsWith("6.");
  writeFileSync(
    join(directory, "schema.prisma"),
    `generator client {
      provider = "prisma-client-js"
      engineType = "client"
      output = "./client"
    }
    datasource db {
      provider = "${provider}"
      ${needsUrl ? 'url = env("UNUSED")' : ""}
    }
    model Order {
      id String @id
      @@map("orders")
    }
    ${models}`,
  );
  const env = { ...process.env, ...PRISMA_OFFLINE };
  await promisify(execFile)(process.execPath, [join(prisma, "build/index.js"), "generate"], { cwd: directory, env });
  return {
    PrismaClient: require(join(directory, "client")).PrismaClient,
    remove: () => rmSync(directory, { recursive: true, force: true }),
  };
}
