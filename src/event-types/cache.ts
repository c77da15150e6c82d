import type { Config } from "../config/config.ts";
import type { Database, Session } from "../store/database.ts";
import {
  INITIAL_EVENT_TYPES_VERSION,
  type SnapshotRow,
  selectEventTypesSnapshot,
} from "../store/queries/event-types.ts";
import { assertShardCount } from "../store/queries/shard-count.ts";
import type { Program } from "../store/sql/program.ts";
import { runDetached } from "../util/async-context.ts";
import { loadAjv } from "./load-ajv.ts";
import { EventTypesSnapshot, type StoredEventType } from "./snapshot.ts";

/**
 * The instance's copy of the stored event types. It starts empty and is never polled: the statement that inserts
 * events compares its version with the database's, and inserts nothing if they differ.
 */
export class EventTypesCache {
  snapshot: EventTypesSnapshot;
  readonly #config: Config;
  readonly #db: Database;
  #sharedRefresh: Promise<EventTypesSnapshot> | undefined;

  constructor(config: Config, db: Database) {
    this.#config = config;
    this.#db = db;
    this.snapshot = new EventTypesSnapshot(config, INITIAL_EVENT_TYPES_VERSION, new Map());
  }

  /** Returns the types that `session` sees now. */
  async refresh(session: Session = this.#db): Promise<EventTypesSnapshot> {
    const previous = this.snapshot;
    const rows = await session.run(selectEventTypesSnapshot(previous.version));
    if (rows.some(({ dataSchema, validates }) => dataSchema !== null && validates === 1)) await loadAjv();
    return this.#replaceSnapshot(previous, rows);
  }

  /** Like `refresh`, but joins one that is in progress, so that a change does not cause one query for each pending send. */
  refreshShared(): Promise<EventTypesSnapshot> {
    this.#sharedRefresh ??= runDetached(() => this.refresh()).finally(() => {
      this.#sharedRefresh = undefined;
    });
    return this.#sharedRefresh;
  }

  /** Like `refresh`, for a transaction that cannot await. */
  *refreshProgram(): Program<EventTypesSnapshot> {
    const previous = this.snapshot;
    const rows = yield* this.#db.program(selectEventTypesSnapshot(previous.version), undefined);
    return this.#replaceSnapshot(previous, rows);
  }

  #replaceSnapshot(previous: EventTypesSnapshot, rows: readonly SnapshotRow[]): EventTypesSnapshot {
    const version = rows[0]?.version ?? previous.version;
    if (version === previous.version) return previous;
    // Adding shards replaces the version, so this is where the sends of a process with the previous count end.
    if (version !== INITIAL_EVENT_TYPES_VERSION) assertShardCount(rows[0]?.shardCount ?? null, this.#db.store);
    const types = new Map<string, StoredEventType>();
    for (const { name, description, dataSchema, example, validates, archived } of rows) {
      if (name === null) continue;
      const known = this.snapshot.types.get(name);
      const validator = known?.dataSchema === dataSchema ? known.validator : undefined;
      types.set(name, {
        description,
        dataSchema,
        example,
        validates: validates === 1,
        archived: archived === 1,
        validator,
      });
    }
    this.snapshot = new EventTypesSnapshot(this.#config, version, types);
    return this.snapshot;
  }
}
