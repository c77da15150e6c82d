import type { HostRow, Statement } from "../../../bridges/bridge.ts";
import { createJoinedRowDecoder, createRowDecoder } from "../../../sql/decode.ts";
import { joinFragments, type Namespace, toBinder, toTemplate } from "../../../sql/render.ts";
import { join, parameter, raw, type Sql, sql } from "../../../sql/sql.ts";
import type { CompiledQuery } from "../../../store.ts";
import { type AnyQuery, compileForPostgres, compileRoutine, renderSingleStatement } from "../compile.ts";
import { compileNodeRoutine, isWritingQuery, RUN_QUERY_NAME, selectOnNode } from "./forwarding.ts";
import { toNodeName, toNodeNamespace } from "./node-dialect.ts";

const autocommitForms = new WeakMap<Statement, Pick<Statement, "text" | "fragments">>();

/** Returns the form of `statement` for a transaction of its own, which on Citus saves a two-phase commit. */
export function toAutocommitStatement(statement: Statement): Statement {
  const form = autocommitForms.get(statement);
  return form ? { ...statement, ...form } : statement;
}

interface ForwardedCall {
  /** The function that forwards the call from within any transaction. */
  name: string;
  nodeName: string;
  args: Sql;
  decode(row: HostRow): object;
}

function createRoutineCall(query: AnyQuery, namespace: Namespace): ForwardedCall {
  const { name: nodeName, args } = compileNodeRoutine(query, namespace);
  const { name } = compileRoutine(query, namespace);
  return { name, nodeName, args: join(args), decode: createJoinedRowDecoder(query.columns) };
}

/** Returns null if the query names no table of the schema. */
function createDynamicCall(query: AnyQuery, namespace: Namespace): ForwardedCall | null {
  const selectJsonRow = (columns: readonly string[]): string =>
    `json_build_object(${columns.map((name, index) => `'c${index}', ${name}::text`).join(", ")})::text`;
  const { fragments, parameters } = toTemplate(renderSingleStatement(query, selectJsonRow), toNodeNamespace(namespace));
  const distinct = [...new Set(parameters)];
  const positions = new Map(distinct.map((item, index) => [item, index + 1]));
  const placeholders = parameters.map((item) => `($1[${positions.get(item)}])`);
  const text = joinFragments(fragments, (index) => String(placeholders[index]));
  if (!text.includes(namespace.prefix)) return null;
  const decodeColumns = createRowDecoder(query.columns);
  return {
    name: RUN_QUERY_NAME,
    nodeName: toNodeName(RUN_QUERY_NAME),
    args: sql`${text}, array[${join(distinct.map(({ read }) => parameter("text", read)))}]::text[]`,
    decode: (row) => decodeColumns(JSON.parse(row.c0 as string)),
  };
}

/** Compiles a query for a schema that Citus has distributed. */
export function compileForCitus(query: AnyQuery, namespace: Namespace): CompiledQuery {
  const call = query.routine ? createRoutineCall(query, namespace) : createDynamicCall(query, namespace);
  if (!call) return compileForPostgres(query, namespace);
  const writes = isWritingQuery(query);
  const direct = selectOnNode(sql`hooklane.${raw(call.nodeName)}(${call.args})`, writes);
  const bind = toBinder(writes ? sql`select hooklane.${raw(call.name)}(${call.args}) as c0` : direct, namespace, true);
  const { fragments } = toTemplate(direct, namespace);
  const autocommitForm = { fragments, text: joinFragments(fragments, (index) => `$${index + 1}`) };
  return function* (bindings) {
    const statement = bind(bindings);
    if (writes) autocommitForms.set(statement, autocommitForm);
    return (yield statement).map(call.decode);
  };
}
