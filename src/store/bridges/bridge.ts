export type DialectName = "postgres" | "sqlite" | "mysql";

/** One statement. Every parameter is a string or null, and has exactly one placeholder, in order. */
export interface Statement {
  /** The SQL with the dialect's placeholders: `$1`, `$2` on PostgreSQL and `?` on SQLite and MySQL. */
  readonly text: string;
  /** The SQL split at its placeholders, for drivers with another placeholder syntax. Contains no literal `?`. */
  readonly fragments: readonly string[];
  readonly params: readonly (string | null)[];
  /** False for a statement that returns no rows. Some SQLite drivers run those with a different method. */
  readonly returnsRows: boolean;
}

/** A row as the driver returns it, with members in column order. On PostgreSQL they are text, with lower-case names. */
export type HostRow = Readonly<Record<string, unknown>>;

/** Lets Hooklane run statements through one database library. */
export interface Bridge<Handle = unknown> {
  /** The library's name, for error messages. */
  readonly name: string;
  readonly dialect: DialectName;
  /** Set when `run` returns its rows without a promise, which `sendSync` needs. */
  readonly synchronous?: boolean;
  /** Whether the object belongs to this library and dialect, as a client or a transaction. Called for each statement. */
  recognises(candidate: object): boolean;
  /** Whether the handle is a transaction that is still open, as far as the library can tell. */
  inTransaction(handle: Handle): boolean;
  run(handle: Handle, statement: Statement): readonly HostRow[] | Promise<readonly HostRow[]>;
  /**
   * Returns what the engine runs its statements on: `client` itself (the default) or a pool inside it. `undefined`
   * rejects a single connection, on which the engine would join the app's transactions.
   */
  pool?(client: Handle): object | undefined;
  /** The SQLSTATE of an error, where the library does not keep it in `code` or `cause.code`. */
  sqlState?(error: unknown): string | undefined;
}
