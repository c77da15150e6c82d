import type { DialectName, Statement } from "../store/bridges/bridge.ts";
import { COLLATION } from "../store/dialects/mysql/parts.ts";
import { REAL_NOW } from "../store/sql/expressions.ts";
import type { Program } from "../store/sql/program.ts";
import { toBinder } from "../store/sql/render.ts";
import { raw, type Sql, sql } from "../store/sql/sql.ts";

export const PRUNE_BATCH_SIZE = 1_000;

/**
 * Builds the statements for the deduplication table. It is in the receiver's database, which has none of the engine's
 * functions or procedures. `name` is not escaped, so it must be a validated identifier.
 */
export class ReceivedTable {
  readonly #name: string;
  readonly #dialect: DialectName;
  readonly #table: Sql;

  constructor(name: string, dialect: DialectName) {
    this.#name = name;
    this.#dialect = dialect;
    this.#table = raw(dialect === "mysql" ? `\`${name}\`` : `"${name}"`);
  }

  getDefinitions(): string[] {
    const text = this.#dialect === "mysql" ? `varchar(255) collate ${COLLATION}` : "text";
    const columns = `scope ${text} not null, id ${text} not null, received_at bigint not null, primary key (scope, id)`;
    if (this.#dialect === "mysql") {
      return [`create table if not exists \`${this.#name}\` (${columns}, index age (received_at)) engine = InnoDB;`];
    }
    return [
      `create table if not exists "${this.#name}" (${columns});`,
      `create index if not exists "${this.#name}_age" on "${this.#name}" (received_at);`,
    ];
  }

  *create(): Program<void> {
    const definitions = this.getDefinitions();
    // On PostgreSQL, `if not exists` fails when two processes run it concurrently, and blocks writers even if the index exists.
    const serialized = `do $create$ begin
      perform pg_advisory_xact_lock(hashtext('hooklane receiver'), hashtext('${this.#name}'));
      if to_regclass('"${this.#name}"') is null then ${definitions.join(" ")} end if;
    end $create$`;
    for (const text of this.#dialect === "postgres" ? [serialized] : definitions) yield this.#bind(raw(text), false);
  }

  /**
   * Returns whether the id is new. On MySQL, where an error does not abort the transaction, a duplicate throws a unique
   * violation instead. A concurrent claim of the same id blocks until the first one commits or rolls back.
   */
  *claim(scope: string, id: string): Program<boolean> {
    const insert = sql`insert into ${this.#table} (scope, id, received_at) values (${scope}, ${id}, ${REAL_NOW})`;
    if (this.#dialect !== "mysql") return (yield* this.#countChanges(sql`${insert} on conflict do nothing`)) > 0;
    yield this.#bind(insert, false);
    return true;
  }

  /** Returns the number of deleted rows. */
  *pruneBatch(olderThanMs: number): Program<number> {
    const expired = sql`from ${this.#table} where received_at < ${REAL_NOW} - ${olderThanMs} limit ${raw(PRUNE_BATCH_SIZE)}`;
    if (this.#dialect !== "mysql") {
      return yield* this.#countChanges(
        sql`delete from ${this.#table} where (scope, id) in (select scope, id ${expired})`,
      );
    }
    const { length } = yield this.#bind(sql`select '' as one ${expired}`);
    // Deleting by key locks no gap into which a claim would insert.
    const deletion = sql`delete received from (select scope, id ${expired}) expired
      straight_join ${this.#table} received force index (primary) on received.scope = expired.scope and received.id = expired.id`;
    if (length > 0) yield this.#bind(deletion, false);
    return length;
  }

  /** On PostgreSQL the statement ends in a SELECT, whose result has one shape in every driver. */
  *#countChanges(change: Sql): Program<number> {
    const returning = sql`${change} returning 1`;
    const statement =
      this.#dialect === "postgres" ? sql`with changed as (${returning}) select '' as one from changed` : returning;
    return (yield this.#bind(statement)).length;
  }

  #bind(statement: Sql, returnsRows = true): Statement {
    return toBinder(
      statement,
      { dialect: this.#dialect, prefix: "" },
      returnsRows,
    )({ args: undefined, clockOffset: 0 });
  }
}
