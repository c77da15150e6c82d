import { execFile } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import {
  createDaemonDirectory,
  findProgram,
  getUnprivilegedUser,
  PATH_DIRECTORIES,
  startDaemon,
  startOnFreePort,
} from "./daemon.ts";

export interface PostgresServerOptions {
  /** Server settings, such as `{ fsync: "off" }`. All others keep PostgreSQL's defaults. */
  settings?: Record<string, string | number>;
}

/** `fast` ends sessions and writes a checkpoint. `immediate` is a crash: the next start must recover from the log. */
export type Shutdown = "fast" | "immediate";

export interface PostgresServer {
  /** The `postgres` database, as a superuser. */
  readonly url: string;
  readonly port: number;
  readonly dataDirectory: string;
  /** The postmaster's; it changes with each restart. */
  pid(): number;
  log(): string;
  /** Stops the server and keeps its data, until `resume`. */
  suspend(mode?: Shutdown): Promise<void>;
  resume(): Promise<void>;
  restart(mode?: Shutdown): Promise<void>;
  /** Stops the server and deletes its data. */
  stop(): Promise<void>;
}

const DEBIAN_ROOT = "/usr/lib/postgresql";
const SIGNALS = { fast: "SIGINT", immediate: "SIGQUIT" } as const;

/** The directory of the server's programs: `POSTGRES_BIN`, or else the PATH's, or else Debian's newest. */
export function findPostgres(): string | undefined {
  if (process.env.POSTGRES_BIN) return process.env.POSTGRES_BIN;
  const versions = existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT).sort((a, b) => Number(b) - Number(a)) : [];
  const debian = versions.map((version) => join(DEBIAN_ROOT, version, "bin"));
  const server = findProgram("postgres", [...PATH_DIRECTORIES, ...debian]);
  return server && dirname(realpathSync(server));
}

/** Starts a temporary server on a free loopback port. */
export async function startPostgres({ settings = {} }: PostgresServerOptions = {}): Promise<PostgresServer> {
  const bin = findPostgres();
  if (!bin) throw new Error("PostgreSQL's server was not found. Install it, or name its directory in POSTGRES_BIN.");
  const dataDirectory = createDaemonDirectory("postgres");
  const initdb = ["-D", dataDirectory, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  await promisify(execFile)(join(bin, "initdb"), initdb, { cwd: dataDirectory, ...getUnprivilegedUser() });

  function launch(port: number) {
    const allSettings = { listen_addresses: "127.0.0.1", unix_socket_directories: "", port, ...settings };
    const args = Object.entries(allSettings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    const ready = /ready to accept connections/;
    return startDaemon(join(bin as string, "postgres"), ["-D", dataDirectory, ...args], dataDirectory, ready);
  }

  let { port, daemon } = await startOnFreePort(async (port) => ({ port, daemon: await launch(port) }));
  const server: PostgresServer = {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    port,
    dataDirectory,
    pid: () => daemon.pid,
    log: () => daemon.log(),
    suspend: (mode = "fast") => daemon.stop(SIGNALS[mode]),
    async resume() {
      daemon = await launch(port);
    },
    async restart(mode) {
      await server.suspend(mode);
      await server.resume();
    },
    async stop() {
      await server.suspend("immediate");
      await rm(dataDirectory, { recursive: true, force: true });
    },
  };
  return server;
}
