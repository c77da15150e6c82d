import type { Bridge } from "./bridges/bridge.ts";
import type { Program } from "./sql/program.ts";
import type { Query } from "./sql/query.ts";
import type { Namespace } from "./sql/render.ts";
import type { Shape } from "./sql/shape.ts";
import type { Bindings } from "./sql/sql.ts";

export type CompiledQuery = (bindings: Bindings) => Program<object[]>;

/** `events`: events were published or are about to commit. `lanes`: lanes have new deliveries. */
export type Hint = "events" | "lanes";

/** Wake-ups between processes. They may be lost: polling alone is correct. */
export interface Hints {
  send(hint: Hint): void;
  /** Sends pending hints now. Sent later, they could make an ORM reconnect after the app has closed it. */
  flush(): Promise<void>;
  /** Returns a function that stops listening. */
  listen(onHint: (hint: Hint) => void): () => void;
}

export interface SchemaStatus {
  /** 0 before the first migration. */
  version: number;
  /** The stored number of shards. Undefined before schema version 2, and on a database that cannot be sharded. */
  shardCount?: number;
  /** What `migrate` would run. Empty when there is nothing to do. */
  script: string;
  /** Whether this release can run. `script` may still build indexes, which only affect speed. */
  isCompatible: boolean;
}

/** A database, as returned by `postgres()`, `mysql()` or `sqlite()`. */
export interface Store extends Namespace {
  readonly bridges: readonly Bridge[];
  readonly hints: Hints | null;
  /** Default 1. */
  readonly shardCount?: number;
  /**
   * Set if `shardCount` is above 1. This store then runs its queries on the first shard, and its `inspect` and `migrate`
   * cover all of them.
   */
  readonly shards?: readonly Store[];
  compile(query: Query<Shape, never>): CompiledQuery;
  /**
   * Runs outside any caller's transaction, and calls `start` again for each retry. `isIdempotent` (default `!writes`)
   * allows a retry after a lost connection, when the first attempt may have committed. `needsSnapshot` marks a
   * read with several steps, which must all see the same commits.
   */
  execute<Result>(
    start: () => Program<Result>,
    writes: boolean,
    isIdempotent?: boolean,
    needsSnapshot?: boolean,
  ): Promise<Result>;
  inspect(): Promise<SchemaStatus>;
  /** Safe to run from several processes at once. */
  migrate(): Promise<void>;
  /** Closes only what the store opened. */
  close(): Promise<void>;
}
