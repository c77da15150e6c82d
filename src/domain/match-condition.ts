import type { MatchBound, MatchCondition, MatchNumber, MatchOperand, MatchOperators } from "../api/match.ts";
import { compareDecimals, type Decimal, parseDecimal } from "../util/json/decimal.ts";
import { isExactNumber } from "../util/json/exact-number.ts";

/** A number in an event's data can be megabytes long, so it is parsed once, however many endpoints test it. */
const decimals = new WeakMap<object, Decimal>();

export function isOperators(condition: MatchCondition): condition is MatchOperators {
  return typeof condition === "object" && condition !== null && !("$number" in condition);
}

/** Returns undefined if `value`, from an event's data, is not a number. */
function getValueDecimal(value: unknown): Decimal | undefined {
  if (typeof value === "number") return parseDecimal(String(value));
  return isExactNumber(value) ? decimals.getOrInsertComputed(value, () => parseDecimal(value.value)) : undefined;
}

function getOperandDecimal(operand: number | MatchNumber): Decimal {
  if (typeof operand === "number") return parseDecimal(String(operand));
  return decimals.getOrInsertComputed(operand, () => parseDecimal(operand.$number));
}

/** Returns the sign of `value - bound`, or NaN, which fails every comparison, if their types differ. */
export function compareToBound(value: unknown, bound: MatchBound): number {
  if (typeof value === typeof bound && typeof bound !== "object") {
    return value === bound ? 0 : (value as typeof bound) < bound ? -1 : 1;
  }
  if (typeof bound === "string") return Number.NaN;
  const decimal = getValueDecimal(value);
  return decimal ? compareDecimals(decimal, getOperandDecimal(bound)) : Number.NaN;
}

function isEqual(value: unknown, operand: MatchOperand): boolean {
  if (value === operand) return true;
  return operand !== null && typeof operand !== "boolean" && compareToBound(value, operand) === 0;
}

/** Returns the first operator that is false for `value`, which is undefined for a missing path, or null. */
export function findFailedOperator(value: unknown, operators: MatchOperators): keyof MatchOperators | null {
  const { $exists, $in, $ne, $prefix, $gt, $gte, $lt, $lte } = operators;
  if ($exists !== undefined && $exists !== (value !== undefined)) return "$exists";
  if ($in !== undefined && !$in.some((operand) => isEqual(value, operand))) return "$in";
  if ($ne !== undefined && isEqual(value, $ne)) return "$ne";
  if ($prefix !== undefined && !(typeof value === "string" && value.startsWith($prefix))) return "$prefix";
  if ($gt !== undefined && !(compareToBound(value, $gt) > 0)) return "$gt";
  if ($gte !== undefined && !(compareToBound(value, $gte) >= 0)) return "$gte";
  if ($lt !== undefined && !(compareToBound(value, $lt) < 0)) return "$lt";
  if ($lte !== undefined && !(compareToBound(value, $lte) <= 0)) return "$lte";
  return null;
}

export function matchesCondition(value: unknown, condition: MatchCondition): boolean {
  return isOperators(condition) ? findFailedOperator(value, condition) === null : isEqual(value, condition);
}

/** A number that a double represents has that double as its key. Any other number has its normalized digits. */
function getNumberKey(source: string, decimal: Decimal): number | string {
  const nearest = Number(source);
  const isDouble = Number.isFinite(nearest) && compareDecimals(decimal, parseDecimal(String(nearest))) === 0;
  return isDouble ? nearest : `${decimal.sign} ${decimal.digits} ${decimal.exponent}`;
}

/** Returns the `Map` key of a value in an event's data. It equals `getOperandKey` of each operand that the value equals. */
export function getValueKey(value: unknown): unknown {
  return isExactNumber(value) ? getNumberKey(value.value, getValueDecimal(value) as Decimal) : value;
}

export function getOperandKey(operand: MatchOperand): unknown {
  const isMatchNumber = typeof operand === "object" && operand !== null;
  return isMatchNumber ? getNumberKey(operand.$number, getOperandDecimal(operand)) : operand;
}
