import type { SendResult } from "../api/events.ts";
import { storeEvents } from "../publish/store-events.ts";
import type { HostRow, Statement } from "../store/bridges/bridge.ts";
import type { Database } from "../store/database.ts";
import { runPublishCalls } from "../store/dialects/postgres/combine-publish.ts";
import { findOriginals, type NewEvent } from "../store/queries/publish.ts";
import type { Program } from "../store/sql/program.ts";

/** `shardIndex` is ignored for a broadcast. */
type PlacedEvent = NewEvent & { shardIndex?: number };

/**
 * An earlier broadcast may be in only some shards, after retention or since shards were added. Relying on each shard's
 * unique index would then store the duplicate in the others. Concurrent broadcasts conflict in every shard alike.
 */
function* findRepeatedBroadcasts(
  databases: readonly Database[],
  events: readonly NewEvent[],
): Program<Map<string, SendResult>> {
  const results = new Map<string, SendResult>();
  for (const db of databases) {
    const broadcasts = events.filter(
      ({ id, broadcast, idempotencyKey }) => broadcast && idempotencyKey !== null && !results.has(id),
    );
    if (broadcasts.length === 0) break;
    for (const { id, original } of yield* db.program(findOriginals(broadcasts), undefined)) {
      results.set(id, { id: original, reused: original !== id });
    }
  }
  return results;
}

/** Continues `program`, whose last statement has returned `rows`. */
function* resumeProgram<Result>(program: Program<Result>, rows: readonly HostRow[]): Program<Result> {
  let state = program.next(rows);
  while (!state.done) state = program.next(yield state.value);
  return state.value;
}

/** `storeEvents` for several shards. All of their inserts are one statement, which takes its locks in shard order. */
export function* storeEventsInShards(
  databases: readonly Database[],
  events: readonly PlacedEvent[],
  eventTypesVersion: string,
  waitForLocks: boolean,
): Program<SendResult[] | null> {
  const results = yield* findRepeatedBroadcasts(databases, events);
  const parts = databases
    .map((db, index) => ({
      db,
      shardEvents: events.filter(({ broadcast, shardIndex }) => broadcast || shardIndex === index),
    }))
    .filter(({ shardEvents }) => shardEvents.length > 0)
    .map(({ db, shardEvents }, position) => {
      const newEvents = shardEvents.filter(({ id }) => !results.has(id));
      return {
        newEvents,
        program: storeEvents(db, newEvents, position === 0 ? eventTypesVersion : null, waitForLocks),
      };
    });
  const rowsByPart = yield* runPublishCalls(parts.map(({ program }) => program.next().value as Statement));
  for (const [position, { newEvents, program }] of parts.entries()) {
    const partResults = yield* resumeProgram(program, rowsByPart[position] as HostRow[]);
    if (!partResults) return null;
    for (const [index, { id }] of newEvents.entries()) results.getOrInsert(id, partResults[index] as SendResult);
  }
  return events.map(({ id }) => results.get(id) as SendResult);
}
