import { type ColumnType, type RowOf, type Shape, toColumnName } from "./shape.ts";
import { fromDialect, parameter, type Sql, sql } from "./sql.ts";
import type { InputRow, Step } from "./steps.ts";

/**
 * Rows that later steps read as a table, with `ordinal` counting them from 1.
 * An empty `text?` reads as null, and each row needs at least one non-empty value.
 */
export function input<const Columns extends Shape>(
  name: string,
  shape: Columns,
  rows: readonly NoInfer<RowOf<Columns>>[],
): Step {
  return { kind: "input", name, shape, getRows: () => rows };
}

/** `(select …)` over a list of any length, for use after `in`. */
export function valueList(type: "int", values: readonly number[]): Sql;
export function valueList(type: "text" | "uuid", values: readonly string[]): Sql;
export function valueList(type: ColumnType, values: readonly (string | number)[]): Sql {
  const rows = values.map((value) => ({ item: type === "uuid" ? String(value).toLowerCase() : value }));
  const items = fromDialect((dialect) => dialect.selectInput({ shape: { item: type }, getRows: () => rows }));
  return sql`(with list (item, ordinal) as (${items}) select item from list)`;
}

type KeysOf<Args, Value> = { [Key in keyof Args]: Args[Key] extends Value ? Key : never }[keyof Args];

/** Placeholders for a query that is built once and run with many arguments. */
export interface Placeholders<Args> {
  int(key: KeysOf<Args, number | null>): Sql;
  text(key: KeysOf<Args, string | null>): Sql;
  input<const Columns extends Shape>(key: KeysOf<Args, readonly RowOf<Columns>[]> & string, shape: Columns): Step;
  /** `input` for a list that always has exactly one row. */
  singleRowInput: this["input"];
}

export function createPlaceholders<Args>(): Placeholders<Args> {
  const scalar = (type: "int" | "text", key: keyof Args): Sql =>
    parameter(type, ({ args }) => (args as Args)[key]?.toString() ?? null);
  const createInput = (key: keyof Args & string, shape: Shape, isSingleRow = false): Step => ({
    kind: "input",
    name: toColumnName(key),
    shape,
    isSingleRow,
    getRows: ({ args }) => (args as Args)[key] as readonly InputRow[],
  });
  return {
    int: (key) => scalar("int", key),
    text: (key) => scalar("text", key),
    input: (key, shape) => createInput(key, shape),
    singleRowInput: (key, shape) => createInput(key, shape, true),
  };
}
