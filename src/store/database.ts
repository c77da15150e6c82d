import { getErrorMessage, HooklaneError } from "../api/errors.ts";
import { createMutex, type RunExclusive } from "../util/mutex.ts";
import type { HostRow, Statement } from "./bridges/bridge.ts";
import { resolveTransactionBridge } from "./bridges/resolve.ts";
import { getErrorCode, translateDatabaseError } from "./database-errors.ts";
import { assertShardCount } from "./queries/shard-count.ts";
import { rejectNewerSchema, requireCurrentSchema } from "./schema/migrations.ts";
import { type Program, runAsync, runSync } from "./sql/program.ts";
import type { Query } from "./sql/query.ts";
import type { RowOf, Shape } from "./sql/shape.ts";
import { isWriteStep } from "./sql/steps.ts";
import type { CompiledQuery, SchemaStatus, Store } from "./store.ts";

/** Runs queries, either on the database's pool or in a caller's transaction. */
export interface Session {
  run<Columns extends Shape>(query: Query<Columns>): Promise<RowOf<Columns>[]>;
  run<Columns extends Shape, Args>(query: Query<Columns, Args>, args: Args): Promise<RowOf<Columns>[]>;
}

export class Database implements Session {
  readonly store: Store;
  readonly #clockOffset: () => number;
  readonly #compiled = new WeakMap<object, CompiledQuery>();
  readonly #transactionLocks = new WeakMap<object, RunExclusive>();
  readonly #pendingRoutines = new Set<{ startedAt: number }>();
  #isClosed = false;

  constructor(store: Store, clockOffset: () => number = () => 0) {
    this.store = store;
    this.#clockOffset = clockOffset;
  }

  *program<Columns extends Shape, Args>(query: Query<Columns, Args>, args: Args): Program<RowOf<Columns>[]> {
    const compiled = this.#compiled.getOrInsertComputed(query, () => this.store.compile(query));
    return (yield* compiled({ args, clockOffset: this.#clockOffset() })) as RowOf<Columns>[];
  }

  run<Columns extends Shape>(query: Query<Columns>): Promise<RowOf<Columns>[]>;
  run<Columns extends Shape, Args>(query: Query<Columns, Args>, args: Args): Promise<RowOf<Columns>[]>;
  run<Columns extends Shape>(query: Query<Columns, unknown>, args?: unknown): Promise<RowOf<Columns>[]> {
    const writes = query.steps.some(isWriteStep);
    const needsSnapshot = query.steps.some(({ kind }) => kind === "read");
    const start = (): Program<RowOf<Columns>[]> => this.program(query, args);
    const rows = this.#runOperation(() => this.store.execute(start, writes, !writes, needsSnapshot));
    if (!query.routine) return rows;
    const pendingRoutine = { startedAt: performance.now() };
    this.#pendingRoutines.add(pendingRoutine);
    return rows.finally(() => this.#pendingRoutines.delete(pendingRoutine));
  }

  /** Whether a routine that started in `[from, to)`, in `performance.now()` time, is still running. */
  hasPendingRoutine(from: number, to: number): boolean {
    return [...this.#pendingRoutines].some(({ startedAt }) => startedAt >= from && startedAt < to);
  }

  execute<Result>(start: () => Program<Result>, writes: boolean, isIdempotent?: boolean): Promise<Result> {
    return this.#runOperation(() => this.store.execute(start, writes, isIdempotent));
  }

  inspect(): Promise<SchemaStatus> {
    return this.#runOperation(() => this.store.inspect());
  }

  /** Throws unless this release, with this number of shards, can use the schema. */
  async requireCurrentSchema(): Promise<void> {
    const status = await this.inspect();
    rejectNewerSchema(status);
    if (status.shardCount !== undefined) assertShardCount(status.shardCount, this.store);
    requireCurrentSchema(status);
  }

  async migrate(): Promise<void> {
    await this.#runOperation(() => this.store.migrate()).catch((error) => {
      const cause = error instanceof HooklaneError ? error.cause : error;
      if (getErrorCode(cause, this.store) !== "42501") throw error;
      const hint = 'Run the output of "hooklane migrate --print" or migrationSql() as a role that may create tables.';
      throw new HooklaneError("SCHEMA_OUTDATED", `Cannot migrate (${getErrorMessage(cause)}). ${hint}`, { cause });
    });
  }

  /** Returns a new `Database` for each shard, or this one if the store has no shards. */
  listShards(): Database[] {
    return this.store.shards?.map((store) => new Database(store, this.#clockOffset)) ?? [this];
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.store.close();
  }

  /** Returns a session in the caller's transaction `tx`, or on the pool if `tx` is undefined. */
  session(tx: object | undefined): Session {
    if (tx === undefined) return this;
    resolveTransactionBridge(tx, this.store);
    return {
      run: <Columns extends Shape>(query: Query<Columns, unknown>, args?: unknown) =>
        this.executeIn(tx, this.program(query, args)),
    };
  }

  async executeIn<Result>(tx: object, program: Program<Result>): Promise<Result> {
    const run = (): Promise<Result> => runAsync(program, (statement) => this.#runIn(tx, statement));
    try {
      if (this.store.dialect !== "sqlite" || resolveTransactionBridge(tx, this.store).synchronous) return await run();
      // On SQLite a query is several statements, which must not interleave with those of another call.
      return await this.#transactionLocks.getOrInsertComputed(tx, createMutex)(run);
    } catch (error) {
      throw translateDatabaseError(error, this.store);
    }
  }

  executeSyncIn<Result>(tx: object, program: Program<Result>): Result {
    if (!resolveTransactionBridge(tx, this.store).synchronous) {
      throw new HooklaneError(
        "INVALID_TRANSACTION",
        "sendSync needs a synchronous SQLite transaction, such as better-sqlite3's. With this one, await send instead.",
      );
    }
    try {
      return runSync(program, (statement) => this.#runIn(tx, statement) as readonly HostRow[]);
    } catch (error) {
      throw translateDatabaseError(error, this.store);
    }
  }

  async #runOperation<Result>(operation: () => Promise<Result>): Promise<Result> {
    this.#assertOpen();
    try {
      return await operation();
    } catch (error) {
      throw translateDatabaseError(error, this.store);
    }
  }

  #assertOpen(): void {
    if (this.#isClosed) throw new HooklaneError("CLOSED", "This Hooklane instance has been closed. Create a new one.");
  }

  /** Checks the transaction each time: it may have ended while the caller's code was awaiting. */
  #runIn(tx: object, statement: Statement): readonly HostRow[] | Promise<readonly HostRow[]> {
    this.#assertOpen();
    return resolveTransactionBridge(tx, this.store).run(tx, statement);
  }
}
