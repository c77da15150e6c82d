import { execFile } from "node:child_process";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import {
  createDaemonDirectory,
  findProgram,
  getUnprivilegedUser,
  PATH_DIRECTORIES,
  startDaemon,
  startOnFreePort,
} from "./daemon.ts";
import type { PostgresServer, Shutdown } from "./postgres-server.ts";

export interface MysqlServerOptions {
  /** Server settings, such as `{ sync_binlog: 0 }`. All others keep MySQL's defaults. */
  settings?: Record<string, string | number>;
  /** Where the data directory is created. Default: the system's temporary directory. */
  parentDirectory?: string;
}

/** Its `url` names the database `mysql`, as `root`. */
export type MysqlServer = PostgresServer;

const SIGNALS = { fast: "SIGTERM", immediate: "SIGKILL" } as const;

/** The path of `mysqld`: in `MYSQL_BIN`, or else on the PATH. */
export function findMysql(): string | undefined {
  return findProgram("mysqld", process.env.MYSQL_BIN ? [process.env.MYSQL_BIN] : PATH_DIRECTORIES);
}

/** Starts a temporary server on a free loopback port. */
export async function startMysql({ settings = {}, parentDirectory }: MysqlServerOptions = {}): Promise<MysqlServer> {
  const program = findMysql();
  if (!program) throw new Error("MySQL's server was not found. Install it, or name its directory in MYSQL_BIN.");
  const directory = createDaemonDirectory("mysql", parentDirectory);
  const dataDirectory = join(directory, "data");
  const common = ["--no-defaults", `--datadir=${dataDirectory}`];
  await promisify(execFile)(program, [...common, "--initialize-insecure"], {
    cwd: directory,
    ...getUnprivilegedUser(),
  });

  function launch(port: number) {
    const allSettings = {
      bind_address: "127.0.0.1",
      port,
      socket: join(directory, "socket"),
      mysqlx: "off",
      ...settings,
    };
    const args = Object.entries(allSettings).map(([name, value]) => `--${name}=${value}`);
    return startDaemon(program as string, [...common, ...args], directory, /ready for connections/);
  }

  let { port, daemon } = await startOnFreePort(async (port) => ({ port, daemon: await launch(port) }));
  const server: MysqlServer = {
    url: `mysql://root@127.0.0.1:${port}/mysql`,
    port,
    dataDirectory,
    pid: () => daemon.pid,
    log: () => daemon.log(),
    suspend: (mode: Shutdown = "fast") => daemon.stop(SIGNALS[mode]),
    async resume() {
      daemon = await launch(port);
    },
    async restart(mode) {
      await server.suspend(mode);
      await server.resume();
    },
    async stop() {
      await server.suspend("immediate");
      await rm(directory, { recursive: true, force: true });
    },
  };
  return server;
}
