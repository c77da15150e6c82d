import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createDaemonDirectory, findProgram, PATH_DIRECTORIES, startDaemon, startOnFreePort } from "./daemon.ts";

export const pgbouncerProgram = findProgram("pgbouncer", [...PATH_DIRECTORIES, "/usr/sbin"]);

/** Starts PgBouncer in transaction mode in front of one database. */
export function startPgBouncer(databaseUrl: string) {
  const target = new URL(databaseUrl);
  const password = target.password ? `password='${decodeURIComponent(target.password).replaceAll("'", "''")}'` : "";
  const directory = createDaemonDirectory("pgbouncer");
  return startOnFreePort(async (port) => {
    const config = [
      "[databases]",
      `app = host=${target.hostname} port=${target.port || 5432} dbname=${target.pathname.slice(1)} user=${target.username} ${password}`,
      "[pgbouncer]",
      "listen_addr = 127.0.0.1",
      `listen_port = ${port}`,
      "unix_socket_dir =",
      "auth_type = any",
      "pool_mode = transaction",
      // With both, no session state survives a transaction, even if a client gets the same server connection again.
      "server_round_robin = 1",
      "server_reset_query_always = 1",
    ];
    writeFileSync(join(directory, "pgbouncer.ini"), config.join("\n"));
    const daemon = await startDaemon(pgbouncerProgram as string, ["pgbouncer.ini"], directory, /process up/);
    return {
      url: `postgres://app@127.0.0.1:${port}/app`,
      async stop() {
        await daemon.stop("SIGKILL");
        rmSync(directory, { recursive: true });
      },
    };
  });
}
