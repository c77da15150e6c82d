import { HooklaneError } from "../../../api/errors.ts";
import { SEPARATOR } from "../../sql/decode.ts";
import { getScalarType } from "../../sql/shape.ts";
import { type Bindings, join, parameter, raw, type ScalarType, type Sql, sql } from "../../sql/sql.ts";
import type { InputRows } from "../../sql/steps.ts";

const CASTS: Record<ScalarType, string> = { int: "bigint", uuid: "uuid", text: "text" };

/** Passes the values as one string, which needs no escaping and is parsed several times faster than an array or JSON. */
function toTextArray(getValues: (bindings: Bindings) => readonly unknown[]): Sql {
  const joined = parameter("text", (bindings) => {
    const values = getValues(bindings);
    if (values.some((value) => typeof value === "string" && value.includes(SEPARATOR))) {
      throw new HooklaneError("INVALID_INPUT", "A value to be stored contains the control character U+001F.");
    }
    return values.join(SEPARATOR);
  });
  return sql`string_to_array(${joined} collate "C", chr(31), '')`;
}

/** One parameter for each column. An all-null column is passed empty, since `unnest` pads shorter arrays with nulls. */
function selectColumnArrays({ shape, getRows }: InputRows): Sql {
  const arrays = Object.entries(shape).map(([key, type]) => {
    const array = toTextArray((bindings) => {
      const rows = getRows(bindings);
      return rows.every((row) => row[key] === null) ? [] : rows.map((row) => row[key]);
    });
    return sql`unnest(${array}::${raw(CASTS[getScalarType(type)])}[])`;
  });
  return sql`select ${join(arrays)}`;
}

/** PostgreSQL initializes this plan in a fraction of the time of one `unnest` for each column. */
function selectSingleRow({ shape, getRows }: InputRows): Sql {
  const keys = Object.keys(shape);
  const members = Object.values(shape).map((type, index) => `members[${index + 1}]::${CASTS[getScalarType(type)]}`);
  const array = toTextArray((bindings) => keys.map((key) => getRows(bindings)[0]?.[key]));
  return sql`select ${raw(members.join(", "))} from (select ${array} offset 0) joined (members)`;
}

export function selectInput(input: InputRows): Sql {
  const rows = input.isSingleRow ? selectSingleRow(input) : selectColumnArrays(input);
  const types = Object.values(input.shape);
  const fields = types.map((type, index) => (type === "text" ? `coalesce(c${index}, '')` : `c${index}`));
  const aliases = types.map((_, index) => `c${index}`);
  return sql`select ${raw(fields.join(", "))}, row_number() over () from (${rows}) u (${raw(aliases.join(", "))})`;
}
