import * as z from "zod/mini";
import type { MatchBound, MatchCondition, MatchOperators } from "../api/match.ts";
import { compareToBound } from "../domain/match-condition.ts";
import { ExactNumber } from "../util/json/exact-number.ts";
import { freeTextSchema } from "../validation/fields.ts";

const MAX_IN_VALUES = 100;
const MAX_NUMBER_LENGTH = 100;

const OPERATOR_NAMES = "$in, $ne, $exists, $gt, $gte, $lt, $lte and $prefix";
const NUMBER_MESSAGE = 'must be a JSON number as a string, such as "9007199254740993"';

const numberText = z
  .string(NUMBER_MESSAGE)
  .check(z.trim(), z.maxLength(MAX_NUMBER_LENGTH), z.regex(/^-?\d+(\.\d+)?([eE][+-]?\d{1,4})?$/, NUMBER_MESSAGE));

const matchNumber = z.strictObject({ $number: numberText });

const bigInteger = z.pipe(
  z.pipe(
    z.bigint(),
    z.transform((value) => ({ $number: String(value) })),
  ),
  matchNumber,
);

const SCALARS = [freeTextSchema, z.number(), z.boolean(), z.null(), bigInteger] as const;

const operand = z.union([...SCALARS, matchNumber], "must be a string, number, boolean or null");
const bound = z.optional(
  z.union([freeTextSchema, z.number(), bigInteger, matchNumber], "must be a number or a string"),
);

function compareBounds(a: MatchBound, b: MatchBound): number {
  return compareToBound(typeof a === "object" ? new ExactNumber(a.$number) : a, b);
}

/** Returns why `fields` is not a usable condition, or undefined. */
function findOperatorProblem(fields: MatchOperators & { $number?: string }): string | undefined {
  const { $number, $exists, $gt, $gte, $lt, $lte } = fields;
  const operatorCount = Object.values(fields).filter((value) => value !== undefined).length;
  if (operatorCount === 0) return `must have one of the operators ${OPERATOR_NAMES}`;
  if (operatorCount > 1 && $number !== undefined) return "cannot combine $number with an operator";
  if (operatorCount > 1 && $exists === false) return "cannot combine $exists: false with another operator";
  if ($gt !== undefined && $gte !== undefined) return "cannot have both $gt and $gte";
  if ($lt !== undefined && $lte !== undefined) return "cannot have both $lt and $lte";
  const [lowerBound, upperBound] = [$gt ?? $gte, $lt ?? $lte];
  if (lowerBound === undefined || upperBound === undefined) return undefined;
  const order = compareBounds(lowerBound, upperBound);
  if (Number.isNaN(order)) return "cannot have a number as one bound and a string as the other";
  const isEmpty = order > 0 || (order === 0 && ($gt ?? $lt) !== undefined);
  return isEmpty ? "has a range that contains no value" : undefined;
}

/** `$number` is a member here, not a separate alternative, so that an error names the operator that caused it. */
const operators = z
  .strictObject(
    {
      $in: z.optional(z.array(operand).check(z.minLength(1, "must not be empty"), z.maxLength(MAX_IN_VALUES))),
      $ne: z.optional(operand),
      $exists: z.optional(z.boolean()),
      $gt: bound,
      $gte: bound,
      $lt: bound,
      $lte: bound,
      $prefix: z.optional(freeTextSchema.check(z.minLength(1, "must not be empty"))),
      $number: z.optional(numberText),
    },
    {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `has the unknown operator ${JSON.stringify(issue.keys[0])}. The operators are ${OPERATOR_NAMES}; for a nested member, use a dotted path`
          : undefined,
    },
  )
  .check(
    z.superRefine((fields, context) => {
      const message = context.issues.length === 0 ? findOperatorProblem(fields) : undefined;
      if (message) context.addIssue({ code: "custom", message, input: fields });
    }),
    z.overwrite((fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))),
  );

export const matchCondition: z.ZodMiniType<MatchCondition> = z.union(
  [...SCALARS, operators],
  `must be a string, number, boolean, null, or an object with the operators ${OPERATOR_NAMES}. For a nested member, use a dotted path`,
);
