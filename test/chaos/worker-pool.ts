import { launchRemote, type Remote } from "../support/remote.ts";
import type { EngineOptions } from "./engine.ts";
import type { WorkerApi } from "./worker.ts";

export type Worker = Remote<WorkerApi>;

/** Worker processes on one database. */
export class WorkerPool {
  readonly workers: Worker[] = [];
  /** Workers that exited without being killed. */
  readonly crashes: string[] = [];
  readonly #database: string;
  readonly #engineOptions: EngineOptions;

  constructor(database: string, engineOptions: EngineOptions) {
    this.#database = database;
    this.#engineOptions = engineOptions;
    // A process stopped by SIGSTOP cannot detect that its parent has exited.
    process.once("exit", () => {
      for (const worker of this.workers) void worker.kill();
    });
  }

  /** Launches a process without starting its worker. */
  async load(): Promise<Worker> {
    const worker = await launchRemote<WorkerApi>(new URL("./worker.ts", import.meta.url));
    this.workers.push(worker);
    void worker.exited.then(() => {
      if (this.workers.includes(worker)) this.crashes.push(`worker ${worker.process.pid} exited unexpectedly`);
    });
    return worker;
  }

  async start(worker: Worker, overrides: EngineOptions = {}): Promise<Worker> {
    await worker.call("start", this.#database, { ...this.#engineOptions, ...overrides });
    return worker;
  }

  async add(overrides: EngineOptions = {}): Promise<Worker> {
    return this.start(await this.load(), overrides);
  }

  kill(worker: Worker): Promise<void> {
    this.workers.splice(this.workers.indexOf(worker), 1);
    return worker.kill();
  }

  async killAll(): Promise<void> {
    await Promise.all([...this.workers].map((worker) => this.kill(worker)));
  }
}
