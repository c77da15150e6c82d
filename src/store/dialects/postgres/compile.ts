import { createHash } from "node:crypto";
import { createJoinedRowDecoder, createRowDecoder } from "../../sql/decode.ts";
import type { Program } from "../../sql/program.ts";
import type { Query } from "../../sql/query.ts";
import { joinFragments, type Namespace, toBinder, toTemplate } from "../../sql/render.ts";
import { type Shape, toColumnName } from "../../sql/shape.ts";
import { type Bindings, join, parameter, raw, type Sql, sql } from "../../sql/sql.ts";
import { getStepColumns, renderStandardStep } from "../../sql/standard-steps.ts";
import { type Step, selectSteps } from "../../sql/steps.ts";
import type { CompiledQuery } from "../../store.ts";
import { POSTGRES } from "./dialect.ts";

export type AnyQuery = Query<Shape, never>;

function renderCte(step: Step): Sql {
  const { name, kind } = step;
  const columns = getStepColumns(step);
  const prefix = columns.length > 0 ? `${name} (${columns.join(", ")})` : name;
  return sql`${raw(prefix)} as ${raw(kind === "read" || kind === "lock" ? "materialized " : "")}(${renderStandardStep(step, POSTGRES)})`;
}

/** Returns the select list for the result's columns. */
type RowFormat = (columns: readonly string[]) => string;

const selectTextColumns: RowFormat = (columns) => columns.map((name, index) => `${name}::text as c${index}`).join(", ");

/** A routine returns each row as one string, because a column costs the server and the driver more than its value. */
const selectJoinedRow: RowFormat = (columns) => `concat(${columns.join(", chr(31), ")})`;

export function renderSingleStatement({ steps, columns, result }: AnyQuery, formatRow: RowFormat): Sql {
  const names = Object.keys(columns).map((key) => `r."${toColumnName(key)}"`);
  const prefix = steps.length > 0 ? sql`with ${join(selectSteps(steps, POSTGRES).map(renderCte), ",\n")}\n` : sql``;
  return sql`${prefix}select ${raw(formatRow(names))} from (${result}) r`;
}

export interface InstalledRoutine {
  /** Ends in a hash of the definition, so that two releases can share a database during a deploy. */
  name: string;
  definition: string;
  /** The text parameters of `call`. */
  args: readonly Sql[];
  call: Sql;
}

/** `preamble` is PL/pgSQL that runs before the query takes its snapshot. */
export function compileRoutine(query: AnyQuery, namespace: Namespace, preamble = ""): InstalledRoutine {
  const { fragments, parameters } = toTemplate(renderSingleStatement(query, selectJoinedRow), namespace);
  const distinct = [...new Set(parameters)];
  const positions = parameters.map((item) => distinct.indexOf(item) + 1);
  const body = joinFragments(fragments, (index) => `$${positions[index]}`);
  const settings = Object.entries(query.routine?.settings ?? {}).map(([key, value]) => `set ${key} = '${value}'\n`);
  const signature = `(${distinct.map(() => "text").join(", ")}) returns setof text
language plpgsql\n${settings.join("")}as $body$ begin ${preamble}return query\n${body};\nend $body$`;
  // Minifiers and line endings may change whitespace.
  const hash = createHash("sha256").update(signature.replace(/\s+/g, " ")).digest("hex").slice(0, 8);
  const name = `${query.routine?.name}_${hash}`;
  const args = distinct.map(({ read }) => parameter("text", read));
  return {
    name,
    definition: `create or replace function ${namespace.prefix}${name}${signature}`,
    args,
    call: sql`select hooklane.${raw(name)}(${join(args)}) as c0`,
  };
}

export function compileForPostgres(query: AnyQuery, namespace: Namespace): CompiledQuery {
  const bind = toBinder(
    query.routine ? compileRoutine(query, namespace).call : renderSingleStatement(query, selectTextColumns),
    namespace,
    true,
  );
  const decode = query.routine ? createJoinedRowDecoder(query.columns) : createRowDecoder(query.columns);
  return function* (bindings: Bindings): Program<object[]> {
    return (yield bind(bindings)).map(decode);
  };
}
