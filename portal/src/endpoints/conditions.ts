import type { MatchCondition } from "../../../src/api/match.ts";

const OPERATORS_PREFIX = /^\{\s*["'“]?\$/;
const JSON_STRING_OR_INTEGER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

/** Writes each integer that a double may round as `{"$number":…}`, which keeps its digits. */
function wrapUnsafeIntegers(json: string): string {
  return json.replace(JSON_STRING_OR_INTEGER, (token) =>
    token.startsWith('"') || Number.isSafeInteger(Number(token)) ? token : `{"$number":"${token}"}`,
  );
}

/** Returns `undefined` unless `text` is a JSON number, boolean, null, string or object of operators. */
function parseJsonCondition(text: string): MatchCondition | undefined {
  try {
    const value = JSON.parse(text);
    const isCondition = typeof value !== "object" || value === null || OPERATORS_PREFIX.test(text);
    return isCondition ? JSON.parse(wrapUnsafeIntegers(text)) : undefined;
  } catch {
    return undefined;
  }
}

/** Text that is not JSON is a string to compare with. Malformed operators throw, since as a string they match nothing. */
export function parseCondition(text: string): MatchCondition {
  const condition = parseJsonCondition(text);
  if (condition !== undefined) return condition;
  if (!OPERATORS_PREFIX.test(text)) return text;
  throw new Error(`${text} is not valid JSON. Write operators with straight double quotes, as in {"$in": ["a", "b"]}.`);
}

/** The inverse of `parseCondition`. */
export function formatCondition(condition: MatchCondition): string {
  if (typeof condition !== "string") return JSON.stringify(condition);
  const isPlainText =
    condition === condition.trim() && !OPERATORS_PREFIX.test(condition) && parseJsonCondition(condition) === undefined;
  return isPlainText ? condition : JSON.stringify(condition);
}

const OPERATOR_LABELS: Readonly<Record<string, string>> = {
  $in: "in",
  $ne: "≠",
  $gt: ">",
  $gte: "≥",
  $lt: "<",
  $lte: "≤",
  $prefix: "starts with",
};

function getOperators(condition: MatchCondition): [name: string, operand: unknown][] {
  return typeof condition === "object" && condition !== null && !("$number" in condition)
    ? Object.entries(condition)
    : [];
}

function describeOperand(operand: unknown): string {
  if (Array.isArray(operand)) return `[${operand.map(describeOperand).join(", ")}]`;
  return (operand as { $number?: string } | null)?.$number ?? JSON.stringify(operand);
}

/** Returns text such as `total ≥ 10 and < 20`. */
export function describeCondition(path: string, condition: MatchCondition): string {
  const clauses = getOperators(condition).map(([name, operand]) => {
    if (name === "$exists") return operand ? "exists" : "is missing";
    return `${OPERATOR_LABELS[name] ?? name} ${describeOperand(operand)}`;
  });
  return `${path} ${clauses.join(" and ") || `= ${describeOperand(condition)}`}`;
}

/** Whether an event without the condition's path satisfies it. `text` is in the format of `formatCondition`. */
export function matchesMissingValue(text: string): boolean {
  const operators = getOperators(parseJsonCondition(text.trim()) ?? null);
  return (
    operators.length > 0 && operators.every(([name, operand]) => name === "$ne" || (name === "$exists" && !operand))
  );
}
