import { execFile } from "node:child_process";
import { chmodSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { createDaemonDirectory, getUnprivilegedUser, startDaemon, startOnFreePort } from "../support/daemon.ts";
import { findPostgres, type PostgresServer } from "../support/postgres-server.ts";
import { getCurrentTime } from "./run-log.ts";
import { waitUntil } from "./wait.ts";

const TIMEOUT_MS = 60_000;
const REPLICATION_LAG_MS = 3000;
const READ_ONLY_MS = 1000;

async function queryValue(url: string, text: string): Promise<unknown> {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  try {
    return Object.values((await client.query(text)).rows[0] ?? {})[0];
  } finally {
    await client.end();
  }
}

async function waitForQuery(url: string, text: string): Promise<void> {
  const isTrue = async (): Promise<boolean> => (await queryValue(url, text).catch(() => false)) === true;
  if (!(await waitUntil(TIMEOUT_MS, isTrue))) throw new Error(`"${text}" was not true within ${TIMEOUT_MS} ms.`);
}

/**
 * Starts a streaming replica, stops its replication, crashes the primary a few seconds later, and promotes the replica
 * at the primary's address. Returns the time up to which the replica has every commit.
 */
export async function failOverToLaggingReplica(server: PostgresServer): Promise<number> {
  const bin = findPostgres() as string;
  const directory = createDaemonDirectory("replica");
  const backupArgs = ["-d", server.url, "-D", directory, "--checkpoint=fast", "--no-sync"];
  await promisify(execFile)(join(bin, "pg_basebackup"), backupArgs, { cwd: directory, ...getUnprivilegedUser() });
  chmodSync(directory, 0o700);
  writeFileSync(join(directory, "standby.signal"), "");
  const replica = await startOnFreePort((port) => {
    const settings = { listen_addresses: "127.0.0.1", unix_socket_directories: "", port, primary_conninfo: server.url };
    const args = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    return startDaemon(join(bin, "postgres"), ["-D", directory, ...args], directory, /ready to accept read.only/);
  });

  const replicatedUntil = getCurrentTime();
  const lsn = await queryValue(server.url, "select pg_current_wal_flush_lsn()");
  await waitForQuery(server.url, `select replay_lsn >= '${lsn}' from pg_stat_replication`);
  await replica.stop("SIGINT");
  await sleep(REPLICATION_LAG_MS);

  await server.suspend("immediate");
  rmSync(server.dataDirectory, { recursive: true });
  renameSync(directory, server.dataDirectory);
  // It resolves only once the server accepts writes. Until then, clients that reconnect reach a read-only standby.
  const promoted = server.resume();
  await waitForQuery(server.url, "select pg_is_in_recovery()");
  await sleep(READ_ONLY_MS);
  await Promise.all([waitForQuery(server.url, "select pg_promote()"), promoted]);
  return replicatedUntil;
}
