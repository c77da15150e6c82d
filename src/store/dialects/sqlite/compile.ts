import type { HostRow } from "../../bridges/bridge.ts";
import { createRowDecoder } from "../../sql/decode.ts";
import type { Program } from "../../sql/program.ts";
import type { Query } from "../../sql/query.ts";
import { getStepDependencies, type Namespace, toBinder } from "../../sql/render.ts";
import { type Shape, toColumnName } from "../../sql/shape.ts";
import { type Bindings, join, parameter, raw, type Sql, sql } from "../../sql/sql.ts";
import { getStepColumns, renderStandardStep } from "../../sql/standard-steps.ts";
import { type Step, selectSteps } from "../../sql/steps.ts";
import type { CompiledQuery } from "../../store.ts";
import { SQLITE } from "./dialect.ts";

interface StepBindings extends Bindings {
  /** The rows of the steps that have run, as JSON. */
  previousSteps: Map<string, string>;
}

function renderCte(step: Step): Sql {
  const { name } = step;
  const columns = getStepColumns(step);
  const json = parameter("text", (bindings) => (bindings as StepBindings).previousSteps.get(name) ?? null);
  const members = raw(columns.map((_, index) => `value ->> ${index}`).join(", "));
  const rows = step.kind === "input" ? SQLITE.selectInput(step) : sql`select ${members} from json_each(${json})`;
  return sql`${raw(name)} (${raw(columns.join(", "))}) as materialized (${rows})`;
}

/** Prepends a CTE for each previous step that `body` reads. */
function prependReferencedSteps(body: Sql, previousSteps: readonly Step[]): Sql {
  const dependencies = getStepDependencies(body, "sqlite");
  const referencedSteps = previousSteps.filter(({ name }) => dependencies.has(name));
  return referencedSteps.length > 0 ? sql`with ${join(referencedSteps.map(renderCte))} ${body}` : body;
}

function toJson(rows: readonly HostRow[]): string {
  // A driver may be configured to return integers as BigInt.
  const toJsonValue = (value: unknown): unknown => (typeof value === "bigint" ? Number(value) : value);
  return JSON.stringify(rows.map((row) => Object.values(row).map(toJsonValue)));
}

export function compileForSqlite(query: Query<Shape, never>, namespace: Namespace): CompiledQuery {
  const { columns, result } = query;
  const steps = selectSteps(query.steps, SQLITE);
  const inputs = steps.filter((step) => step.kind === "input");
  const statements = steps.flatMap((step, index) => {
    if (step.kind === "input") return [];
    const body = prependReferencedSteps(renderStandardStep(step, SQLITE), steps.slice(0, index));
    return { name: step.name, source: step.source, bind: toBinder(body, namespace, getStepColumns(step).length > 0) };
  });
  const aliases = raw(
    Object.keys(columns)
      .map((key, index) => `r."${toColumnName(key)}" as c${index}`)
      .join(", "),
  );
  const bindResult = toBinder(
    prependReferencedSteps(sql`select ${aliases} from (${result}) r`, steps),
    namespace,
    true,
  );
  const decode = createRowDecoder(columns);
  return function* (input: Bindings): Program<object[]> {
    const bindings: StepBindings = { ...input, previousSteps: new Map() };
    const emptySteps = new Set(inputs.filter(({ getRows }) => getRows(input).length === 0).map(({ name }) => name));
    for (const { name, source, bind } of statements) {
      const rows = source && emptySteps.has(source) ? [] : yield bind(bindings);
      if (rows.length === 0) emptySteps.add(name);
      bindings.previousSteps.set(name, toJson(rows));
    }
    return (yield bindResult(bindings)).map(decode);
  };
}
