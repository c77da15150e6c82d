import * as z from "zod/mini";
import type { TransactionOption } from "../api/common.ts";
import { parseOrThrow } from "./parse.ts";

const TRANSACTION_HINT = "Pass a transaction as { tx: transaction }.";

/** An explicit `undefined` or `null` is rejected: an unset variable would commit the change outside its transaction. */
const tx = z.exactOptional(
  z.custom<object>((value) => value !== undefined && value !== null, {
    error: ({ input }) => `is ${input}. Pass the transaction, or omit tx to commit independently`,
  }),
);

/** A Kysely transaction has no enumerable members, so an object schema alone would accept it as empty options. */
const plainObject = z.custom<unknown>(z.core.util.isPlainObject, `They must be a plain object. ${TRANSACTION_HINT}`);

type OptionsSchema<Shape extends z.core.$ZodShape> = z.ZodMiniType<
  z.output<z.ZodMiniObject<Shape>> & TransactionOption
>;

/** Returns a schema of options with `fields` and `tx`. The bridges validate the type of `tx`. */
export function withTransaction<Shape extends z.core.$ZodShape>(fields: Shape, message?: string): OptionsSchema<Shape> {
  const options: z.ZodMiniType = z.strictObject({ ...fields, tx }, message);
  return z.pipe(plainObject, options) as z.ZodMiniType as OptionsSchema<Shape>;
}

const transactionOption = withTransaction({}, `They take only tx. ${TRANSACTION_HINT}`);

export function parseTransactionOption(options: unknown): object | undefined {
  return options === undefined ? undefined : parseOrThrow(transactionOption, options, "INVALID_INPUT", "options").tx;
}

/** Builds options that forward a validated transaction, omitting `tx` if there is none. */
export function toTransactionOption(transaction: object | undefined): TransactionOption {
  return transaction === undefined ? {} : { tx: transaction };
}
