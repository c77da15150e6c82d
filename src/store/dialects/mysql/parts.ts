import type { Sequence } from "../../sql/dialect.ts";
import { join, raw, Sql, sql } from "../../sql/sql.ts";
import type { InputRows } from "../../sql/steps.ts";

/** Compares by code point and without padding, which is the order of the UTF-8 bytes. */
export const COLLATION = "utf8mb4_0900_bin";

/** A LIMIT that makes MySQL materialize a derived table once, in its order, instead of merging it into the query. */
export const MATERIALIZE = "limit 18446744073709551615";

/** The largest value of a key column, in characters. A longer one cannot be part of an index. */
export const MAX_KEY_LENGTH = 300;

export function getTextType(maxLength: number | null): string {
  return `${maxLength === null ? "longtext" : `varchar(${maxLength})`} collate ${COLLATION}`;
}

/** What must run before the statement that contains an expression. */
export type Prerequisite =
  | { kind: "limit"; rowCount: Sql }
  | { kind: "allocation"; sequence: Sequence; input: string | undefined }
  | { kind: "repair"; sequences: readonly Sequence[] };

export class SqlWithPrerequisite extends Sql {
  readonly prerequisite: Prerequisite;

  constructor(prerequisite: Prerequisite, expression: Sql) {
    super([expression]);
    this.prerequisite = prerequisite;
  }
}

/** A SELECT of input rows. Its text depends on the size of their values. */
export class InputSql extends Sql {
  readonly input: InputRows;

  constructor(input: InputRows) {
    super([]);
    this.input = input;
  }
}

/** The primary key of `unique_keys` for the values of a unique index of `table`. */
export function computeKeyDigest(table: string, key: Readonly<Record<string, Sql>>): Sql {
  const values = Object.keys(key)
    .sort()
    .map((column) => key[column] as Sql);
  return sql`sha2(cast(json_array('${raw(table)}', ${join(values)}) as binary), 256)`;
}
