import { EventValidationError } from "../../api/errors.ts";
import { ExactNumber, losesDigits } from "./exact-number.ts";
import { parseWithNumberSources } from "./parse.ts";

/** The distinct source texts that were parsed to each double. */
type SourcesByValue = Map<number, Set<string>>;

/** Returns the member at `key`. An index identifies the same element only if both arrays have the same length. */
function getInputMember(input: unknown, output: object, key: string): unknown {
  if (typeof input !== "object" || input === null || input instanceof ExactNumber) return undefined;
  if (Array.isArray(input) && input.length !== (output as unknown[]).length) return undefined;
  return Object.hasOwn(input, key) ? (input as Record<string, unknown>)[key] : undefined;
}

/** Finds the source of a number that is at another path than in the input. */
function restoreMovedNumber(value: number, sourcesByValue: SourcesByValue, path: string): unknown {
  const sources = [...(sourcesByValue.get(value) ?? [])];
  const roundedSource = sources.find((source) => losesDigits(value, source));
  if (roundedSource === undefined) return value;
  if (sources.length === 1) return new ExactNumber(roundedSource);
  const message = `was moved by the schema, and several numbers of the event round to ${value}. Send them as strings`;
  throw new EventValidationError([{ path, message }]);
}

function restoreValue(output: unknown, input: unknown, sourcesByValue: SourcesByValue, path: string): unknown {
  if (input instanceof ExactNumber) {
    if (output === input.valueOf()) return input;
    // The schema converted the rounded number to a string.
    if (output === String(input.valueOf()) && losesDigits(input.valueOf(), input.value)) return input.value;
  }
  if (typeof output === "number") return output === input ? output : restoreMovedNumber(output, sourcesByValue, path);
  if (typeof output !== "object" || output === null) return output;
  const members = output as Record<string, unknown>;
  for (const key of Object.keys(members)) {
    members[key] = restoreValue(members[key], getInputMember(input, output, key), sourcesByValue, `${path}.${key}`);
  }
  return output;
}

/**
 * `outputText` was derived from `JSON.parse(inputText)`, which rounds numbers to doubles. Returns it with each number
 * that came from the input written as it is in `inputText`. `field` is the root of the path in an error.
 */
export function restoreDigits(outputText: string, inputText: string, field: string): string {
  const sourcesByValue: SourcesByValue = new Map();
  let hasChangedNumbers = false;
  const input = parseWithNumberSources(inputText, (value, source) => {
    sourcesByValue.getOrInsertComputed(value, () => new Set()).add(source);
    const isChanged = String(value) !== source;
    hasChangedNumbers ||= isChanged;
    return isChanged;
  });
  if (!hasChangedNumbers) return outputText;
  return JSON.stringify(restoreValue(JSON.parse(outputText), input, sourcesByValue, field));
}
