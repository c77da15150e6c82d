import { rmSync } from "node:fs";
import mysql2 from "mysql2/promise";
import pg from "pg";
import { createDaemonDirectory, startDaemon, startOnFreePort } from "../../test/support/daemon.ts";
import { startMysql } from "../../test/support/mysql-server.ts";
import { startPostgres } from "../../test/support/postgres-server.ts";

/** The databases and directory of one trial. */
export interface Storage {
  databaseUrl: string;
  redisPort: number;
  mysqlUrl: string | undefined;
  /** For temporary files, including SQLite's. */
  directory: string;
  /** The server processes whose CPU time is reported as the database's. */
  pids: number[];
}

export interface Services {
  postgresVersion: string;
  /** Runs `work` on an empty database and, if `contender` needs one, a new Redis or MySQL server. */
  withStorage<Result>(contender: string, work: (storage: Storage) => Promise<Result>): Promise<Result>;
  stop(): Promise<void>;
}

const STATEMENT_TRACKING = {
  shared_preload_libraries: "pg_stat_statements",
  "pg_stat_statements.track": "all",
  "pg_stat_statements.track_planning": "on",
};

function startRedis(directory: string): Promise<{ port: number; pid: number; stop(): Promise<void> }> {
  return startOnFreePort(async (port) => {
    const command = `exec redis-server --bind 127.0.0.1 --port ${port} --save "" --appendonly no >&2`;
    const daemon = await startDaemon("/bin/sh", ["-c", command], directory, /Ready to accept connections/);
    return { port, pid: daemon.pid, stop: () => daemon.stop("SIGTERM") };
  });
}

/** MySQL keeps its stock settings, which include a binary log that is synced at each commit. */
async function startMysqlWithDatabase(): Promise<{ url: string; pid: number; stop(): Promise<void> }> {
  const server = await startMysql();
  const admin = await mysql2.createConnection(server.url);
  await admin.query("create database bench").finally(() => admin.end());
  return { url: new URL("/bench", server.url).href, pid: server.pid(), stop: () => server.stop() };
}

/** PostgreSQL keeps its stock settings, unless statements are to be tracked. */
export async function startServices(trackStatements: boolean): Promise<Services> {
  const server = await startPostgres({ settings: trackStatements ? STATEMENT_TRACKING : {} });
  const admin = new pg.Client(server.url);
  await admin.connect();
  return {
    postgresVersion: (await admin.query("show server_version")).rows[0].server_version,
    async withStorage(contender, work) {
      await admin.query("create database bench");
      const directory = createDaemonDirectory("bench");
      const redis = contender === "bullmq" ? await startRedis(directory) : null;
      const mysql = contender === "mysql" ? await startMysqlWithDatabase() : null;
      try {
        return await work({
          databaseUrl: new URL("/bench", server.url).href,
          redisPort: redis?.port ?? 0,
          mysqlUrl: mysql?.url,
          directory,
          pids: [server.pid(), redis?.pid, mysql?.pid].filter((pid) => pid !== undefined),
        });
      } finally {
        await redis?.stop();
        await mysql?.stop();
        rmSync(directory, { recursive: true, force: true });
        // Dropping forces a checkpoint, so no trial is slowed by the previous trial's writes.
        await admin.query("drop database bench with (force)");
      }
    },
    async stop() {
      await admin.end();
      await server.stop();
    },
  };
}
