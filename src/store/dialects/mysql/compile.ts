import { HooklaneError } from "../../../api/errors.ts";
import type { HostRow, Statement } from "../../bridges/bridge.ts";
import { createRowDecoder } from "../../sql/decode.ts";
import type { Program } from "../../sql/program.ts";
import type { Query } from "../../sql/query.ts";
import { type Shape, toColumnName } from "../../sql/shape.ts";
import { type Bindings, raw, sql } from "../../sql/sql.ts";
import { type InputStep, isWriteStep, type Step, selectSteps } from "../../sql/steps.ts";
import type { CompiledQuery } from "../../store.ts";
import { compileChange, compileInsert, compileLock, compileRead } from "./compile-steps.ts";
import { EPOCH_MS, MYSQL } from "./dialect.ts";
import { COLLATION } from "./parts.ts";
import { CALL_TEXT, Opcode } from "./procedure.ts";
import { encodeInstruction, getStepVariable, type Instructions, ScriptScope } from "./script.ts";
import { quoteName } from "./spelling.ts";
import { createStatement, toBase64, toText } from "./statement.ts";
import { analyze, createTemplate } from "./template.ts";

type AnyQuery = Query<Shape, never>;

/** The variables that the instructions share. `@hooklane_result` is cleared when it is read. */
const WORK_VARIABLES =
  "statement data now count limit rows row claims rejected first_id max_id is_lagging repaired_count"
    .split(" ")
    .map((name) => `@hooklane_${name}`);

/** A smaller statement is sent without reading `max_allowed_packet`, whose default is 64 MiB. */
const MIN_CHECKED_BYTES = 32_768;
/** Room for the packet's header and the quotes around each value. */
const PACKET_OVERHEAD_BYTES = 1_024;

/** The last value of `max_allowed_packet` that a store has read. */
export interface PacketLimit {
  bytes?: number;
}

/** The server closes the connection of an oversized statement, which would roll back the caller's transaction. */
function* assertFitsPacket({ text, params }: Statement, limit: PacketLimit): Program<void> {
  const size = params.reduce((sum, value) => sum + (value?.length ?? 0), text.length + PACKET_OVERHEAD_BYTES);
  if (size <= (limit.bytes ?? MIN_CHECKED_BYTES)) return;
  const [row] = yield createStatement("select cast(@@max_allowed_packet as char) as c0");
  limit.bytes = Number(toText(row?.c0));
  if (size <= limit.bytes) return;
  throw new HooklaneError(
    "LIMIT_EXCEEDED",
    `This call needs a statement of ${size} bytes, and the server's max_allowed_packet is ${limit.bytes}. Raise that setting, or send less in one call.`,
  );
}

/** Text is returned as bytes, because the character set of the connection may lack some of its characters. */
function compileSelect({ columns, result }: AnyQuery, scope: ScriptScope, packetLimit: PacketLimit): CompiledQuery {
  const types = Object.values(columns);
  const casts = Object.keys(columns).map(
    (key, index) =>
      `cast(r.${quoteName(toColumnName(key))} as ${types[index]?.startsWith("text") ? "binary" : "char"}) as c${index}`,
  );
  const { bind } = createTemplate(scope.withSteps(sql`select ${raw(casts.join(", "))} from (${result}) r`));
  const decode = createRowDecoder(columns);
  const names = casts.map((_, index) => `c${index}`);
  const [castPrefix, castSuffix] = MYSQL.parameterCasts.text;

  function decodeRow(row: HostRow): object {
    for (const name of names) (row as Record<string, unknown>)[name] = toText(row[name]);
    return decode(row);
  }

  return function* (bindings: Bindings): Program<object[]> {
    const params: string[] = [];
    function bindText(_owner: object, text: string): string {
      params.push(toBase64(text));
      return `${castPrefix}?${castSuffix}`;
    }
    const statement = createStatement(bind({ bindings, bindText, inputs: new Map() }), params);
    yield* assertFitsPacket(statement, packetLimit);
    return (yield statement).map(decodeRow);
  };
}

function compileStep(step: Exclude<Step, InputStep>, scope: ScriptScope, waitsForLocks: boolean): Instructions[] {
  if (step.kind === "read") return compileRead(step, scope);
  if (step.kind === "lock") return compileLock(step, scope);
  return step.kind === "insert" ? compileInsert(step, scope, waitsForLocks) : compileChange(step, scope);
}

/** Collects the texts of one call. Each gets a variable, so none is ever part of a statement. */
class CallData {
  readonly #variables = new Map<object, string>();
  readonly #buffers: Buffer[] = [];
  readonly assignments: string[] = [];
  #size = 0;

  get variables(): Iterable<string> {
    return this.#variables.values();
  }

  readonly bindText = (owner: object, text: string): string =>
    this.#variables.getOrInsertComputed(owner, () => {
      const [variable, buffer] = [`@hooklane_value_${this.#buffers.length}`, Buffer.from(text)];
      const bytes = `substring(@hooklane_data, ${this.#size + 1}, ${buffer.length})`;
      this.assignments.push(`${variable} = convert(${bytes} using utf8mb4) collate ${COLLATION}`);
      this.#buffers.push(buffer);
      this.#size += buffer.length;
      return variable;
    });

  toBase64(): string {
    return Buffer.concat(this.#buffers, this.#size).toString("base64");
  }
}

function compileCall(
  query: AnyQuery,
  steps: readonly Step[],
  scope: ScriptScope,
  packetLimit: PacketLimit,
): CompiledQuery {
  const waitsForLocks = query.routine?.settings.lock_timeout === undefined;
  const compiledSteps = steps
    .filter((step) => step.kind !== "input")
    .map((step) => ({ ...step, instructions: compileStep(step, scope, waitsForLocks) }));
  const keys = Object.keys(query.columns);
  const values = raw(keys.map((key) => `r.${quoteName(toColumnName(key))}`).join(", "));
  const captureResult = scope.compile(
    scope.withSteps(sql`select json_arrayagg(json_array(${values})) into @hooklane_result from (${query.result}) r`),
  );
  const stepVariables = compiledSteps.map(({ name }) => getStepVariable(name));
  // A write runs at READ COMMITTED, where InnoDB locks no gaps. The steps of a read share one snapshot.
  const isolation = encodeInstruction(Opcode.isolation, steps.some(isWriteStep) ? "latest" : "snapshot");
  const isNumber = Object.values(query.columns).map((type) => type.startsWith("int"));
  const decodeRow = (row: readonly unknown[]): object =>
    Object.fromEntries(
      keys.map((key, index) => [key, isNumber[index] && row[index] !== null ? Number(row[index]) : row[index]]),
    );

  return function* (bindings: Bindings): Program<object[]> {
    const data = new CallData();
    const context = { bindings, bindText: data.bindText, inputs: new Map() };
    const emptySteps = new Set(
      scope.inputs.keys().filter((name) => scope.inputs.get(name)?.getRows(bindings).length === 0),
    );
    let body = "";
    for (const { name, source, instructions } of compiledSteps) {
      if (source && emptySteps.has(source)) emptySteps.add(name);
      else for (const instruction of instructions) body += instruction(context);
    }
    body += captureResult(context);
    const cleared = [...WORK_VARIABLES, ...stepVariables, ...data.variables].map((variable) => `${variable} = null`);
    const initialized = [
      `@hooklane_now = ${EPOCH_MS}`,
      ...stepVariables.map((variable) => `${variable} = '[]'`),
      ...data.assignments,
    ];
    const script =
      encodeInstruction(Opcode.cleanup, `set ${cleared.join(", ")}`) +
      isolation +
      encodeInstruction(Opcode.execute, `set ${initialized.join(", ")}`) +
      body;
    const statement = createStatement(CALL_TEXT, [toBase64(script), data.toBase64(), "1"]);
    yield* assertFitsPacket(statement, packetLimit);
    const [row] = yield statement;
    return (JSON.parse(toText(row?.c0) ?? "[]") as unknown[][]).map(decodeRow);
  };
}

/** A call assumes a caller's transaction. This makes it start and commit its own. */
export function withOwnTransaction(statement: Statement): Statement {
  return statement.text === CALL_TEXT ? { ...statement, params: statement.params.with(2, "0") } : statement;
}

export function compileForMysql(query: AnyQuery, packetLimit: PacketLimit): CompiledQuery {
  const steps = selectSteps(query.steps, MYSQL);
  const scope = new ScriptScope();
  for (const step of steps) if (step.kind === "input") scope.addInput(step);
  const isOneStatement = steps.length === scope.inputs.size && analyze(query.result).prerequisites.length === 0;
  return isOneStatement ? compileSelect(query, scope, packetLimit) : compileCall(query, steps, scope, packetLimit);
}
