import { getErrorMessage, HooklaneError } from "../api/errors.ts";
import type { Bridge } from "./bridges/bridge.ts";
import { describeUnavailability, isConnectionLost } from "./unavailability.ts";

interface CodedError {
  code?: unknown;
  cause?: CodedError;
}

interface BridgeSource {
  bridges: readonly Bridge[];
}

/** Returns the SQLSTATE, the SQLite result code or the Node error code of `error`, or `""` if it has none. */
export function getErrorCode(error: unknown, { bridges }: BridgeSource): string {
  const sqlState = bridges.map((bridge) => bridge.sqlState?.(error)).find(Boolean);
  const coded = error as CodedError | undefined;
  return String(sqlState ?? coded?.code ?? coded?.cause?.code ?? "");
}

/** A serialisation failure or a deadlock: the statement was rolled back and can be retried. */
export function isContention(code: string): boolean {
  return code === "40001" || code === "40P01";
}

export function isLockTimeout(code: string): boolean {
  return code === "55P03";
}

/** The connection leads to a standby or a demoted primary, which rejected the statement without running it. */
export function isReadOnlyError(code: string): boolean {
  return code === "25006";
}

/** An established connection broke, so the statement may or may not have committed. */
export function isConnectionLostError(error: unknown, store: BridgeSource): boolean {
  return isConnectionLost(getErrorCode(error, store), getErrorMessage(error));
}

export function isUniqueViolation(error: unknown, store: BridgeSource): boolean {
  return /^(23505|SQLITE_CONSTRAINT_(PRIMARYKEY|UNIQUE))$/.test(getErrorCode(error, store));
}

/** `INVALID_INPUT` and `LIMIT_EXCEEDED` come from binding a value that cannot be stored. */
const DATA_ERROR_CODE =
  /^(22|23|54|P0|SQLITE_(CONSTRAINT|TOOBIG|MISMATCH)|INVALID_INPUT$|LIMIT_EXCEEDED$|ERR_STRING_TOO_LONG$)/;
/** V8 and better-sqlite3 report an oversized parameter without a code. */
const OVERSIZED_VALUE_MESSAGE = /^(Invalid string length|The bound string, buffer, or bigint is too big)/;

/**
 * Whether a value or a constraint caused `error`, so that the same statement would fail again. Callers split the batch
 * or discard a value in response, so an unrecognised error, such as a driver's `TypeError`, must not count.
 */
export function isDataError(error: unknown, store: BridgeSource): boolean {
  return DATA_ERROR_CODE.test(getErrorCode(error, store)) || OVERSIZED_VALUE_MESSAGE.test(getErrorMessage(error));
}

/** An undefined schema, table, column or function. */
const MISSING_SCHEMA_CODE = /^(3F000|42P01|42703|42883)$/;

/** Wraps missing-schema and availability errors in a `HooklaneError`. Returns others, such as deadlocks, unchanged. */
export function translateDatabaseError(cause: unknown, store: BridgeSource): unknown {
  if (cause instanceof HooklaneError) return cause;
  const [code, message] = [getErrorCode(cause, store), getErrorMessage(cause)];
  if (MISSING_SCHEMA_CODE.test(code) || message.includes("no such table: hooklane_")) {
    return new HooklaneError(
      "SCHEMA_OUTDATED",
      `Hooklane's tables are missing or out of date. Call migrate(), or run "hooklane migrate".`,
      { cause },
    );
  }
  if (code === "25P01") {
    const hint = "Begin one first, and await this call before the commit.";
    return new HooklaneError("INVALID_TRANSACTION", `tx is a connection that has no open transaction. ${hint}`, {
      cause,
    });
  }
  const description = describeUnavailability(code, message);
  return description ? new HooklaneError("DATABASE_UNAVAILABLE", description, { cause }) : cause;
}
