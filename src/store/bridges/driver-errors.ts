import { HooklaneError } from "../../api/errors.ts";

/**
 * Creates the `INVALID_TRANSACTION` error for libraries that reveal an ended transaction only by rejecting its next
 * statement.
 */
export function createTransactionEndedError(library: string, cause?: unknown): HooklaneError {
  return new HooklaneError(
    "INVALID_TRANSACTION",
    `tx is a ${library} transaction that has ended or timed out. Await this call inside the transaction.`,
    { cause },
  );
}

/** Removes the bound values that some libraries copy into their errors, because they contain secrets and event bodies. */
export function redactStatementValues(error: Error, message: string, members: readonly string[] = []): Error {
  error.stack = error.stack?.replace(error.message, () => message);
  error.message = message;
  for (const member of members) Reflect.deleteProperty(error, member);
  return error;
}
