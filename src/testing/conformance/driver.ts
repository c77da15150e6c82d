import type { DialectName } from "../../store/bridges/bridge.ts";
import type { Store } from "../../store/store.ts";

/** An open client of the database library under test, and a store that uses it. */
export interface OpenHost {
  /** On an empty database or schema. On PostgreSQL and MySQL it must run on `client`. */
  readonly store: Store;
  /** The library's root object, which is not a transaction. */
  readonly client: object;
  /** Runs `callback` in the library's own transaction, which commits unless `callback` fails. */
  transaction<Result>(callback: (tx: object) => Result): unknown;
  close(): unknown;
}

/** The database library (driver or ORM) that `conformanceChecks` tests. */
export interface HostUnderTest {
  readonly dialect: DialectName;
  /** Set when transactions cannot await, and so use `sendSync`. */
  readonly synchronous?: boolean;
  /** `false` when the library keeps running statements after a transaction has ended. */
  readonly detectsEnd?: boolean;
  /** Called once for each check. On PostgreSQL and MySQL the client's pool must have exactly `connections` connections. */
  open(options: { connections: number }): OpenHost | Promise<OpenHost>;
}
