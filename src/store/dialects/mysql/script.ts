import type { Sequence } from "../../sql/dialect.ts";
import { join, raw, type Sql, sql } from "../../sql/sql.ts";
import { getStepColumns } from "../../sql/standard-steps.ts";
import type { InputStep } from "../../sql/steps.ts";
import { EPOCH_MS } from "./dialect.ts";
import { InputSql, MATERIALIZE, type Prerequisite } from "./parts.ts";
import { LENGTH_DIGITS, Opcode } from "./procedure.ts";
import { PREFIX, quoteName } from "./spelling.ts";
import { analyze, type BindContext, createTemplate, type JsonColumn, renderJsonColumns } from "./template.ts";

/** Returns encoded instructions for one run. */
export type Instructions = (context: BindContext) => string;

type OpcodeValue = (typeof Opcode)[keyof typeof Opcode];

/** `text` must be ASCII, so that its length is its size. */
export function encodeInstruction(opcode: OpcodeValue, text: string): string {
  return `${opcode}${String(text.length).padStart(LENGTH_DIGITS, "0")}${text}`;
}

/** The rows that a variable has as a JSON array of arrays. A null variable has none. */
export function renderJsonTable(variable: string, columns: readonly JsonColumn[]): string {
  return `json_table(${variable}, '$[*]' columns (${renderJsonColumns(columns)}))`;
}

export function getStepVariable(name: string): string {
  return `@hooklane_step_${name}`;
}

/**
 * Takes `count` consecutive values from an auto-increment counter, which no transaction locks. Rolling the rows back
 * would lock the gap at the end of the table, and so would deleting a range, so each is deleted by its key.
 */
function allocate(opcode: OpcodeValue, { name }: Sequence, count: number): string {
  const table = `${PREFIX}${name}`;
  const deletion =
    count === 1
      ? `delete from ${table} where id = @hooklane_first_id`
      : `delete counter from json_table('[${"0,".repeat(count - 1)}0]', '$[*]' columns (ordinal for ordinality)) allocated
          straight_join ${table} counter force index (primary)
          on counter.id = @hooklane_first_id + (ordinal - 1) * cast(@@auto_increment_increment as signed)`;
  return [
    `insert into ${table} values ${"(),".repeat(count - 1)}()`,
    "set @hooklane_first_id = cast(last_insert_id() as signed), @hooklane_is_lagging = last_insert_id() <= @hooklane_max_id",
    deletion,
  ]
    .map((text) => encodeInstruction(opcode, text))
    .join("");
}

function renderMaxKey({ column }: Sequence, tables: readonly string[]): string {
  return `greatest(0, ${tables.map((table) => `coalesce((select max(${column}) from ${PREFIX}${table}), 0)`).join(", ")})`;
}

/** A logical copy of the database can leave a counter behind its tables. It is then advanced and read again. */
function allocateAfter(
  sequence: Sequence,
  comparedTables: readonly string[],
  count: number,
  opcode: OpcodeValue = Opcode.execute,
): string {
  const table = `${PREFIX}${sequence.name}`;
  const repair = [
    // The connection id keeps concurrent repairs off the same row.
    `select ${renderMaxKey(sequence, sequence.tables)} + cast(connection_id() as signed) into @hooklane_max_id`,
    `insert ignore into ${table} values (@hooklane_max_id)`,
    `delete from ${table} where id = @hooklane_max_id`,
  ];
  return [
    encodeInstruction(opcode, `select ${renderMaxKey(sequence, comparedTables)} into @hooklane_max_id`),
    allocate(opcode, sequence, count),
    encodeInstruction(opcode, "set @hooklane_count = @hooklane_is_lagging"),
    ...repair.map((text) => encodeInstruction(Opcode.executeIfRows, text)),
    allocate(Opcode.executeIfRows, sequence, count),
  ].join("");
}

function repairSequences(sequences: readonly Sequence[]): string {
  const addCount = encodeInstruction(
    Opcode.execute,
    "set @hooklane_repaired_count = @hooklane_repaired_count + @hooklane_count",
  );
  return [
    encodeInstruction(Opcode.execute, "set @hooklane_repaired_count = 0"),
    ...sequences.map(
      (sequence) =>
        encodeInstruction(Opcode.execute, `select ${renderMaxKey(sequence, sequence.tables)} into @hooklane_count`) +
        allocateAfter(sequence, sequence.tables, 1, Opcode.executeIfRows) +
        addCount,
    ),
  ].join("");
}

/** The steps that a statement can read, and the statements that read them. */
export class ScriptScope {
  readonly inputs = new Map<string, InputStep>();
  readonly #tables = new Map<string, Sql>();

  addInput(step: InputStep): void {
    this.inputs.set(step.name, step);
    this.#addTable(step.name, getStepColumns(step), new InputSql(step));
  }

  /** Declares that the step's variable has rows that start with `columns`. */
  addCapturedStep(name: string, columns: readonly JsonColumn[]): void {
    if (columns.length === 0) return;
    const rows = raw(`select * from ${renderJsonTable(getStepVariable(name), columns)} captured_rows`);
    this.#addTable(
      name,
      columns.map((column) => column.name),
      rows,
    );
  }

  /** Prepends a CTE for each step that `select` reads. */
  withSteps(select: Sql): Sql {
    const tables = [...new Set(analyze(select).text.match(/(?<=\bstep\.)\w+/g))].map((name) => {
      const table = this.#tables.get(name);
      if (!table) throw new Error(`A query reads step.${name}, which is not an earlier step that has columns.`);
      return table;
    });
    return tables.length > 0 ? sql`with ${join(tables)} ${select}` : select;
  }

  /** Every statement of a script reads the same time, as the steps of one PostgreSQL statement do. */
  compile(
    statement: Sql,
    opcode: OpcodeValue = Opcode.execute,
    transform = (text: string): string => text,
  ): Instructions {
    const { bind, prerequisites } = createTemplate(statement, (text) =>
      transform(text).replaceAll(EPOCH_MS, "@hooklane_now"),
    );
    const preparations = prerequisites.map((prerequisite) => this.#compilePrerequisite(prerequisite));
    const hasLimit = prerequisites.some(({ kind }) => kind === "limit");
    return (context) =>
      preparations.map((prepare) => prepare(context)).join("") +
      encodeInstruction(hasLimit ? Opcode.executeWithLimit : opcode, bind(context));
  }

  #addTable(name: string, columns: readonly string[], rows: Sql): void {
    this.#tables.set(
      name,
      sql`${raw(`${quoteName(name)} (${columns.map(quoteName).join(", ")})`)} as (${rows} ${raw(MATERIALIZE)})`,
    );
  }

  #compilePrerequisite(prerequisite: Prerequisite): Instructions {
    if (prerequisite.kind === "repair") return () => repairSequences(prerequisite.sequences);
    if (prerequisite.kind === "limit") {
      return this.compile(this.withSteps(sql`select cast(${prerequisite.rowCount} as signed) into @hooklane_limit`));
    }
    const { sequence, input } = prerequisite;
    const rows = input === undefined ? undefined : (this.inputs.get(input) as InputStep);
    return ({ bindings }) => {
      const count = rows?.getRows(bindings).length ?? 1;
      return count === 0 ? "" : allocateAfter(sequence, sequence.tables.slice(0, 1), count);
    };
  }
}
