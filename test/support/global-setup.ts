import { existsSync, statfsSync } from "node:fs";
import type { TestProject } from "vitest/node";
import { CITUS_URL } from "./citus.ts";
import { findMysql, startMysql } from "./mysql-server.ts";
import { findPostgres, startPostgres } from "./postgres-server.ts";
import { IS_MYSQL_RUN } from "./selected-databases.ts";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string | undefined;
    mysqlUrl: string | undefined;
  }
}

const FAST_SETTINGS = { fsync: "off", full_page_writes: "off", max_connections: 300 };

const MYSQL_SETTINGS = {
  innodb_flush_log_at_trx_commit: 0,
  innodb_doublewrite: "off",
  // Creating and dropping a file for each table would take most of a test's time.
  innodb_file_per_table: "off",
  skip_log_bin: "on",
  max_connections: 300,
  default_time_zone: "+05:45",
};

async function setUpMysql(project: TestProject) {
  const externalUrl = process.env.MYSQL_URL || undefined;
  // In memory, if 2 GiB of 4 KiB blocks are free.
  const parentDirectory = existsSync("/dev/shm") && statfsSync("/dev/shm").bavail > 2 ** 19 ? "/dev/shm" : undefined;
  const server =
    IS_MYSQL_RUN && !externalUrl && findMysql()
      ? await startMysql({ settings: MYSQL_SETTINGS, parentDirectory })
      : undefined;
  project.provide("mysqlUrl", externalUrl ?? server?.url);
  return server;
}

export default async function setup(project: TestProject) {
  const externalUrl = CITUS_URL ?? (process.env.DATABASE_URL || undefined);
  const server = !externalUrl && findPostgres() ? await startPostgres({ settings: FAST_SETTINGS }) : undefined;
  project.provide("postgresUrl", externalUrl ?? server?.url);
  const mysqlServer = await setUpMysql(project);
  return async () => void (await Promise.all([server?.stop(), mysqlServer?.stop()]));
}
