import { HooklaneError } from "../../../api/errors.ts";
import { toColumnName } from "../../sql/shape.ts";
import { type Bindings, type Parameter, Sql } from "../../sql/sql.ts";
import type { InputRows } from "../../sql/steps.ts";
import { MYSQL } from "./dialect.ts";
import { getTextType, InputSql, MAX_KEY_LENGTH, type Prerequisite, SqlWithPrerequisite } from "./parts.ts";
import { quoteName, toMysqlSpelling } from "./spelling.ts";

/** The state of one run of a query. */
export interface BindContext {
  bindings: Bindings;
  /** Returns an expression of `text`. `owner` identifies the value, which several statements may use. */
  bindText(owner: object, text: string): string;
  /** The JSON of each input that has been bound, and the columns of its `json_table`. */
  inputs: Map<InputRows, { json: string; columns: string }>;
}

export interface Template {
  bind(context: BindContext): string;
  prerequisites: Prerequisite[];
}

export interface JsonColumn {
  name: string;
  type: string;
}

/** The COLUMNS of a `json_table` whose rows are arrays. Without `error on error`, a value that does not fit becomes null. */
export function renderJsonColumns(columns: readonly JsonColumn[]): string {
  return columns
    .map(({ name, type }, index) => `${quoteName(name)} ${type} path '$[${index}]' error on error`)
    .join(", ");
}

function serializeInput({ shape, getRows }: InputRows, bindings: Bindings): { json: string; columns: string } {
  const fields = Object.entries(shape).map(([key, type]) => ({ key, type, maxLength: 0 }));
  const rows = getRows(bindings).map((row) =>
    fields.map((field) => {
      const value = row[field.key] ?? null;
      if (typeof value !== "string") return value ?? (field.type === "text" ? "" : null);
      field.maxLength = Math.max(field.maxLength, value.length);
      // MySQL's JSON parser rejects a lone surrogate.
      return value === "" && field.type === "text?" ? null : value.toWellFormed();
    }),
  );
  const columns = fields.map(({ key, type, maxLength }) => ({
    name: toColumnName(key),
    type: type.startsWith("int") ? "bigint" : getTextType(maxLength > MAX_KEY_LENGTH ? null : MAX_KEY_LENGTH),
  }));
  return { json: JSON.stringify(rows), columns: renderJsonColumns(columns) };
}

function bindInput(input: InputRows, context: BindContext): string {
  const { json, columns } = context.inputs.getOrInsertComputed(input, () => serializeInput(input, context.bindings));
  return `select * from json_table(${context.bindText(input, json)}, '$[*]' columns (${columns}, ordinal for ordinality)) input_rows`;
}

/** An integer becomes a literal, which LIMIT requires. */
function bindParameter(parameter: Parameter, context: BindContext): string {
  const value = parameter.read(context.bindings);
  if (value === null) return "null";
  if (parameter.type !== "int") return context.bindText(parameter, value);
  if (/^-?\d{1,19}$/.test(value)) return value;
  throw new HooklaneError("INVALID_INPUT", `A value to be stored is ${value}; expected a 64-bit integer.`);
}

type Piece = string | Parameter | InputSql;

export interface Analysis {
  pieces: Piece[];
  prerequisites: Prerequisite[];
  /** The text without its values, in the spelling of the query. */
  text: string;
}

export function analyze(source: Sql): Analysis {
  const pieces: Piece[] = [];
  const prerequisites: Prerequisite[] = [];
  function visit(part: Sql["parts"][number]): void {
    if (typeof part === "function") visit(part(MYSQL));
    else if (part instanceof Sql && !(part instanceof InputSql)) {
      if (part instanceof SqlWithPrerequisite) prerequisites.push(part.prerequisite);
      for (const child of part.parts) visit(child);
    } else if (typeof part === "string" && typeof pieces.at(-1) === "string") pieces.push(`${pieces.pop()}${part}`);
    else pieces.push(part);
  }
  visit(source);
  return { pieces, prerequisites, text: pieces.filter((piece) => typeof piece === "string").join(" ") };
}

export function createTemplate(source: Sql, transform: (text: string) => string = (text) => text): Template {
  const { pieces, prerequisites } = analyze(source);
  const spelled = pieces.map((piece) =>
    typeof piece === "string" ? toMysqlSpelling(transform(piece).replace(/\bstep\.(\w+)/g, "`$1`")) : piece,
  );
  function bindPiece(piece: Piece, context: BindContext): string {
    if (typeof piece === "string") return piece;
    return piece instanceof InputSql ? bindInput(piece.input, context) : bindParameter(piece, context);
  }
  return { prerequisites, bind: (context) => spelled.map((piece) => bindPiece(piece, context)).join("") };
}
