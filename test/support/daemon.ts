import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

export interface Daemon {
  readonly pid: number;
  /** The last `MAX_LOG_LENGTH` characters of its stderr. */
  log(): string;
  stop(signal: NodeJS.Signals): Promise<void>;
}

const MAX_LOG_LENGTH = 64 * 1024;

export const PATH_DIRECTORIES = (process.env.PATH ?? "").split(delimiter);

export function findProgram(name: string, directories: readonly string[]): string | undefined {
  return directories.map((directory) => join(directory, name)).find(existsSync);
}

/** The database servers and PgBouncer exit if they run as root. */
export function getUnprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const readId = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: readId("-u"), gid: readId("-g") };
}

export function createDaemonDirectory(name: string, parentDirectory = tmpdir()): string {
  const directory = mkdtempSync(join(parentDirectory, `hooklane-${name}-`));
  const user = getUnprivilegedUser();
  if (user) chownSync(directory, user.uid, user.gid);
  return directory;
}

export async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Retries on another port if a different process binds the free one first. */
export async function startOnFreePort<Result>(start: (port: number) => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await start(await findFreePort());
    } catch (error) {
      if (attempt === 5 || !/already in use/i.test(String(error))) throw error;
    }
  }
}

/** Resolves once the program has logged `ready`. It receives SIGQUIT if this process exits first. */
export async function startDaemon(program: string, args: string[], cwd: string, ready: RegExp): Promise<Daemon> {
  const child = spawn(program, args, { cwd, stdio: ["ignore", "ignore", "pipe"], ...getUnprivilegedUser() });
  const sendQuitSignal = () => child.kill("SIGQUIT");
  process.once("exit", sendQuitSignal);
  const closed = new Promise((resolve) => child.once("close", resolve)).then(() => process.off("exit", sendQuitSignal));
  let log = "";
  await new Promise<void>((resolve, reject) => {
    child.once("error", reject);
    void closed.then(() => reject(new Error(`${program} did not start:\n${log}`)));
    child.stderr.setEncoding("utf8").on("data", (text) => {
      log = (log + text).slice(-MAX_LOG_LENGTH);
      if (ready.test(log)) resolve();
    });
  });
  return {
    pid: child.pid as number,
    log: () => log,
    async stop(signal) {
      child.kill(signal);
      await closed;
    },
  };
}
