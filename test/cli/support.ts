import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createReceiver, type TestReceiver } from "hooklane/testing";
import { expect, inject, onTestFinished } from "vitest";
import { createTestDatabase } from "../support/postgres.ts";
import { omitHooklaneVariables, type ProcessResult, type RunningProcess, startProcess } from "./process.ts";

const buildDirectory = inject("cliBuildDirectory");

export const COMMAND = [process.execPath, join(buildDirectory, "cli.mjs")];

/** The first lines of a module for --config. */
export const CONFIG_IMPORTS = `
  import { createHooklane } from "${pathToFileURL(join(buildDirectory, "index.mjs"))}";
  import { sqlite } from "${pathToFileURL(join(buildDirectory, "sqlite.mjs"))}";`;

export interface Service extends RunningProcess {
  url: string;
  post(path: string, body: string | object): Promise<Response>;
}

/** Runs commands in one working directory with one environment. */
export class Shell {
  readonly directory: string;
  readonly env: NodeJS.ProcessEnv;

  constructor(directory: string, env: NodeJS.ProcessEnv) {
    this.directory = directory;
    this.env = env;
  }

  with(env: NodeJS.ProcessEnv): Shell {
    return new Shell(this.directory, { ...this.env, ...env });
  }

  path(name: string): string {
    return join(this.directory, name);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8").trim();
  }

  write(name: string, content: string | Buffer): string {
    writeFileSync(this.path(name), content);
    return name;
  }

  start(...args: string[]): RunningProcess {
    return startProcess([...COMMAND, ...args], this.directory, this.env);
  }

  run(...args: string[]): Promise<ProcessResult> {
    return this.start(...args).exited;
  }

  /** Runs a command that must succeed, and returns its JSON output. */
  async runJson(...args: string[]) {
    const result = await this.run(...args, "--json");
    expect(result, `${args.join(" ")}: ${result.stdout}${result.stderr}`).toMatchObject({ code: 0 });
    return JSON.parse(result.stdout);
  }

  async serve(...args: string[]): Promise<Service> {
    const running = this.start("serve", "--port", "0", ...args);
    const url = await running.waitForOutput(/"url":"([^"]+)".*"Serving"/);
    const getHeaders = () => ({
      authorization: `Bearer ${this.env.HOOKLANE_OPERATOR_KEY ?? this.read(".hooklane/operator.key")}`,
    });
    const post = (path: string, body: string | object) =>
      fetch(url + path, {
        method: "POST",
        headers: getHeaders(),
        body: typeof body === "string" ? body : JSON.stringify(body),
      });
    return { ...running, url, post };
  }

  async listen(...args: string[]): Promise<RunningProcess & { url: string }> {
    const running = this.start("listen", "--port", "0", ...args);
    return { ...running, url: await running.waitForOutput(/(http:\/\/[\d.:]+\d)/, "stderr") };
  }

  addEndpoint(url: string, ...args: string[]) {
    return this.runJson("endpoints", "create", url, "--allow-private", ...args);
  }

  /** Waits until `count` deliveries have `status`, and returns them. */
  async waitForDeliveries(status: string, count: number) {
    const list = async () => (await this.runJson("deliveries", "--status", status, "--all")).items;
    await expect.poll(list).toHaveLength(count);
    return list();
  }
}

export function createShell(): Shell {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "hooklane-cli-")));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return new Shell(directory, {
    ...omitHooklaneVariables(process.env),
    NODE_COMPILE_CACHE: join(buildDirectory, "cache"),
  });
}

/** Returns a shell whose data directory `serve` has initialized. The service is stopped. */
export async function createInitializedShell(): Promise<Shell> {
  const shell = createShell();
  await (await shell.serve()).stop();
  return shell;
}

export async function createPostgresDatabase(): Promise<string> {
  const { url, drop } = await createTestDatabase();
  onTestFinished(drop);
  return url;
}

export async function startReceiver(): Promise<TestReceiver> {
  const receiver = await createReceiver();
  onTestFinished(receiver.close);
  return receiver;
}

export function parseJsonLines(output: string) {
  return output.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
}
