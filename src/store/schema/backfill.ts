import { NEVER } from "../sql/expressions.ts";
import { byDialect, raw, type Sql, sql } from "../sql/sql.ts";
import { BIGINT } from "./column-types.ts";

/**
 * Fills a new table from a history table, which takes time in proportion to the history. `migrate` runs it in batches
 * after the migration's transaction, so that it keeps no lock for long and an interruption loses only one batch.
 * Until it has finished, the table has another name: calls that use it fail instead of changing partial data.
 */
export interface Backfill {
  /** The history table, whose key is `id`. Table names are without the `hooklane.` prefix. */
  source: string;
  target: string;
  /** Returns the statement that adds one batch to `table`. `isInBatch` tests a column that contains a source id. */
  addBatch(table: Sql, isInBatch: (column: Sql) => Sql): Sql;
}

export const BACKFILL_BATCH_SIZE = 20_000;

/** Exists only while a backfill is unfinished. Its one row has the id range of the last batch. */
export const PROGRESS_TABLE = "backfill_progress";

const PROGRESS = raw(`hooklane.${PROGRESS_TABLE}`);

function renameTable(from: string, to: string): Sql {
  return sql`alter table hooklane.${raw(from)} rename to ${byDialect({ postgres: sql``, sqlite: sql`hooklane.` })}${raw(to)};`;
}

/** Runs the backfill as one batch, for a migration that must be a single transaction. */
export function runWholeBackfill({ target, addBatch }: Backfill): Sql {
  return addBatch(raw(`hooklane.${target}`), () => sql`true`);
}

export function startBackfill({ target }: Backfill): Sql {
  return sql`${renameTable(target, `${target}_partial`)}
create table ${PROGRESS} (after_id ${BIGINT} not null, until_id ${BIGINT} not null);
insert into ${PROGRESS} values (0, 0);`;
}

/** If `batchSize` is null, the batch is all remaining rows. */
export function runBackfillBatch({ source, target, addBatch }: Backfill, batchSize: number | null): Sql {
  const lastId =
    batchSize === null
      ? sql`null`
      : sql`(select id from hooklane.${raw(source)} where id > until_id order by id limit 1 offset ${raw(batchSize - 1)})`;
  const isInBatch = (column: Sql): Sql =>
    sql`${column} > (select after_id from ${PROGRESS}) and ${column} <= (select until_id from ${PROGRESS})`;
  return sql`update ${PROGRESS} set after_id = until_id, until_id = coalesce(${lastId}, ${raw(NEVER)});
${addBatch(raw(`hooklane.${target}_partial`), isInBatch)}`;
}

/** Returns a row after the last batch. */
export const SELECT_LAST_BATCH: Sql = sql`select 1 from ${PROGRESS} where until_id = ${raw(NEVER)}`;

export function finishBackfill({ target }: Backfill): Sql {
  return sql`${renameTable(`${target}_partial`, target)}
drop table ${PROGRESS};`;
}
