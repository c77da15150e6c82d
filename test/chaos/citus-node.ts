import { execFile } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { queryServer } from "../support/citus.ts";

export interface LocalNode {
  /** The postmaster's. */
  getPid(): number;
  /** Ends every process of the node without a checkpoint. */
  crash(): Promise<void>;
  /** Starts the node with its previous arguments. */
  restart(): Promise<void>;
  /** Sends `signal` to the postmaster, and then to its children. */
  signalProcesses(signal: "SIGSTOP" | "SIGCONT"): void;
}

/** Controls the server at `url`, which must be on this machine, as root or as the owner of its files. */
export async function openLocalNode(url: string): Promise<LocalNode> {
  const { hostname } = new URL(url);
  if (!["127.0.0.1", "localhost"].includes(hostname)) throw new Error(`The Citus node ${hostname} is not on loopback.`);
  const [{ directory, bin }] = await queryServer(
    url,
    "select current_setting('data_directory') as directory, setting as bin from pg_config where name = 'BINDIR'",
  );
  const { uid, gid } = statSync(directory);

  async function runPgCtl(...args: string[]): Promise<void> {
    const options = { uid, gid, cwd: directory, env: { HOME: directory } };
    await promisify(execFile)(join(bin, "pg_ctl"), ["-D", directory, ...args], options);
  }

  const getPid = (): number => Number.parseInt(readFileSync(join(directory, "postmaster.pid"), "utf8"), 10);
  return {
    getPid,
    crash: () => runPgCtl("stop", "--mode=immediate"),
    restart: () => runPgCtl("restart", "--log", join(directory, "restart.log")),
    signalProcesses(signal) {
      const pid = getPid();
      process.kill(pid, signal);
      for (const child of readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? []) {
        try {
          process.kill(Number(child), signal);
        } catch {
          // The process has exited.
        }
      }
    },
  };
}
