import { join } from "node:path";
import pg from "pg";
import { launchRemote, type Remote } from "../../test/support/remote.ts";
import type { ContenderName, Sender, Setup } from "../contenders/contender.ts";
import { openContender } from "../contenders/index.ts";
import type { ReceiverApi } from "../receiver/process.ts";
import { type Behaviour, createTarget, type Target } from "../receiver/targets.ts";
import { profileAll } from "./engines.ts";
import { type StatementCost, trackStatements } from "./profiling.ts";
import type { Storage } from "./services.ts";
import { getMonotonicTime } from "./time.ts";
import { readCpuClocks } from "./usage.ts";

/** One run of one scenario by one contender. */
export interface TrialPlan {
  scenario: string;
  contender: ContenderName;
  scale: number;
  /** Overrides the scenario's `inFlight`. */
  inFlight: number | undefined;
  storage: Storage;
  /** The directory for CPU profiles, if they were requested. */
  profiles: string | undefined;
  statements: boolean;
}

/** Wall and CPU seconds within `measure`. `worker` includes the publishers. */
export interface Usage {
  wall: number;
  worker: number;
  receiver: number;
  database: number;
}

export interface TargetOptions {
  behaviour?: Behaviour;
  /** Endpoints of each tenant. Default 1. */
  perTenant?: number;
  /** Tenants are named `${group}-0`, `${group}-1`, … */
  group?: string;
  tls?: boolean;
}

/** A scenario's fixtures. Each trial has its own process, whose exit releases them. */
export class Trial {
  readonly plan: TrialPlan;
  readonly receiver: Remote<ReceiverApi>;
  /** For seeding and inspecting, separate from the contender's connections. */
  readonly db: pg.Pool;
  readonly usage: Usage = { wall: 0, worker: 0, receiver: 0, database: 0 };
  statements: StatementCost[] = [];
  #targetCount = 0;

  static async create(plan: TrialPlan): Promise<Trial> {
    return new Trial(plan, await launchRemote(new URL("../receiver/process.ts", import.meta.url)));
  }

  private constructor(plan: TrialPlan, receiver: Remote<ReceiverApi>) {
    this.plan = plan;
    this.receiver = receiver;
    this.db = new pg.Pool({ connectionString: plan.storage.databaseUrl, max: 3 });
  }

  /** Multiplies a count by `--scale`. */
  scaleCount(fullScaleCount: number): number {
    return Math.ceil(fullScaleCount * this.plan.scale);
  }

  /** Returns the URLs and secrets for `count` new endpoints on the receiver. */
  async createTargets(count: number, options: TargetOptions = {}): Promise<Target[]> {
    const { behaviour = "ok", perTenant = 1, group = "tenant", tls = false } = options;
    const origins = await this.receiver.call("getOrigins", tls);
    return Array.from({ length: count }, (_, index) =>
      createTarget(origins, this.#targetCount++, behaviour, `${group}-${Math.floor(index / perTenant)}`),
    );
  }

  createSetup(overrides: Partial<Setup> = {}): Setup {
    return {
      ...this.plan.storage,
      tuning: "throughput",
      ...overrides,
      inFlight: this.plan.inFlight ?? overrides.inFlight,
    };
  }

  open(overrides?: Partial<Setup>): Promise<Sender> {
    return openContender(this.plan.contender, this.createSetup(overrides));
  }

  /** Runs `work`, and records its CPU usage, profile and statements. */
  async measure<Result>(work: () => Promise<Result>): Promise<Result> {
    const { profiles, statements, scenario, contender } = this.plan;
    const readStatements = statements ? await trackStatements(this.db) : null;
    const stopProfiles = profiles ? await profileAll(join(profiles, `${scenario}-${contender}`)) : null;
    const before = this.#readClocks();
    try {
      return await work();
    } finally {
      const after = this.#readClocks();
      for (const key of Object.keys(after) as (keyof Usage)[]) this.usage[key] += after[key] - before[key];
      this.statements = (await readStatements?.()) ?? [];
      await stopProfiles?.();
    }
  }

  #readClocks(): Usage {
    const getCpuSeconds = readCpuClocks();
    const receiver = getCpuSeconds(this.receiver.process.pid as number);
    const database = this.plan.storage.pids.reduce((sum, pid) => sum + getCpuSeconds(pid), 0);
    return { wall: getMonotonicTime() / 1000, worker: getCpuSeconds(process.pid) - receiver, receiver, database };
  }
}
