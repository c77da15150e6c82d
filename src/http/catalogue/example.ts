import { RandExp } from "randexp";
import { isObject } from "../null-fields.ts";
import { type JsonSchema, resolveReference } from "./json-schema.ts";

const EXAMPLES_BY_FORMAT = new Map([
  ["date-time", "2027-01-31T09:00:00Z"],
  ["date", "2027-01-31"],
  ["time", "09:00:00Z"],
  ["duration", "PT1H"],
  ["email", "user@example.com"],
  ["hostname", "example.com"],
  ["ipv4", "192.0.2.1"],
  ["ipv6", "2001:db8::1"],
  ["uri", "https://example.com/"],
  ["uuid", "3f1c2a9e-7b4d-4e8a-9c55-0d6f1b2e8a47"],
]);

const PATTERN_ATTEMPTS = 200;

/**
 * Generates a value that satisfies `root`, from the schema's own examples where it has them. It is never `null` where
 * another value is allowed. Undefined if no finite value exists.
 */
export function generateExample(root: JsonSchema): unknown {
  const activeReferences = new Set([root]);

  /** Returns undefined at a recursive reference, which makes the parent omit it or choose another alternative. */
  function generateValue(schema: unknown): unknown {
    if (!isObject(schema)) return schema === false ? undefined : "text";
    const { $ref, allOf, anyOf, oneOf, ...rest } = schema as JsonSchema;
    const declared = [...(rest.examples ?? []), rest.const, rest.default, ...(rest.enum ?? [])];
    const value = declared.find((candidate) => candidate !== undefined && candidate !== null);
    if (value !== undefined) return value;
    if ($ref) return generateReferenced(resolveReference(root, $ref));
    if (allOf) return generateValue([{ anyOf, oneOf }, ...allOf].reduce<JsonSchema>(mergeSchemas, rest));
    const alternatives = anyOf ?? oneOf;
    if (!alternatives) return generateByType(rest);
    let fallback: null | undefined;
    for (const alternative of alternatives) {
      const example = generateValue(mergeSchemas(rest, alternative));
      if (example === null) fallback = null;
      else if (example !== undefined) return example;
    }
    return fallback;
  }

  function generateReferenced(target: JsonSchema | undefined): unknown {
    if (!target || activeReferences.has(target)) return undefined;
    activeReferences.add(target);
    const example = generateValue(target);
    activeReferences.delete(target);
    return example;
  }

  function generateByType(schema: JsonSchema): unknown {
    const types = [schema.type ?? (schema.properties ? "object" : schema.const === null ? "null" : "string")].flat();
    switch (types.find((type) => type !== "null")) {
      case "object":
        return generateObject(schema);
      case "array":
        return generateArray(schema);
      case "string":
        return generateString(schema);
      case "integer":
        return generateNumber(schema, schema.multipleOf ?? 1);
      case "number":
        return generateNumber(schema, schema.multipleOf);
      case "boolean":
        return true;
      default:
        return null;
    }
  }

  function generateObject({ properties = {}, required = [], additionalProperties }: JsonSchema): object | undefined {
    const entries: [string, unknown][] = [];
    for (const name of new Set([...Object.keys(properties), ...required])) {
      const example = generateValue(properties[name] ?? additionalProperties);
      if (example !== undefined) entries.push([name, example]);
      else if (required.includes(name)) return undefined;
    }
    return Object.fromEntries(entries);
  }

  function generateArray({ prefixItems = [], items, minItems = 0, maxItems = Infinity }: JsonSchema): unknown {
    const length = Math.min(Math.max(minItems, prefixItems.length, items ? 1 : 0), maxItems);
    const examples = Array.from({ length }, (_, index) => generateValue(prefixItems[index] ?? items));
    if (!examples.includes(undefined)) return examples;
    return minItems === 0 ? [] : undefined;
  }

  return generateValue(root);
}

function mergeSchemas(base: JsonSchema, extension: JsonSchema): JsonSchema {
  const merged = { ...base, ...extension };
  if (base.properties) merged.properties = { ...base.properties, ...extension.properties };
  if (base.required) merged.required = [...base.required, ...(extension.required ?? [])];
  return merged;
}

/** Returns 1 if it is allowed, and otherwise an allowed value near a bound. `step` is the required divisor. */
function generateNumber(schema: JsonSchema, step: number | undefined): number {
  const { minimum = -Infinity, maximum = Infinity } = schema;
  const exclusiveMinimum = Number(schema.exclusiveMinimum ?? -Infinity);
  const exclusiveMaximum = Number(schema.exclusiveMaximum ?? Infinity);
  const [low, high] = [Math.max(minimum, exclusiveMinimum), Math.min(maximum, exclusiveMaximum)];
  const unit = step ?? 1;
  const nearest = Math.ceil(Math.min(Math.max(1, low), high) / unit);
  const multiples = [nearest, nearest + 1, nearest - 1].map((factor) => factor * unit);
  const isAllowed = (value: number): boolean =>
    value >= minimum && value <= maximum && value > exclusiveMinimum && value < exclusiveMaximum;
  return multiples.find(isAllowed) ?? (low + high) / 2;
}

function generateString({ format = "", pattern, minLength = 0, maxLength = Infinity }: JsonSchema): string {
  const plain = EXAMPLES_BY_FORMAT.get(format) ?? "text".padEnd(minLength, "t").slice(0, maxLength);
  if (pattern === undefined) return plain;
  try {
    const regExp = new RegExp(pattern, pattern.includes("\\p{") ? "u" : "");
    const isAllowed = (text: string): boolean =>
      text.length >= minLength && text.length <= maxLength && regExp.test(text);
    return isAllowed(plain) ? plain : (generateMatches(regExp, minLength).find(isAllowed) ?? plain);
  } catch {
    // JavaScript or RandExp does not support the syntax of `pattern`.
    return plain;
  }
}

/** Seeded, so that every process lists the same example. */
function* generateMatches(regExp: RegExp, minLength: number): Generator<string> {
  const generator = new RandExp(regExp);
  let state = 1;
  generator.max = minLength + 8;
  generator.randInt = (min, max) => {
    state = (state * 48_271) % 2_147_483_647;
    return min + (state % (max - min + 1));
  };
  for (let attempt = 0; attempt < PATTERN_ATTEMPTS; attempt++) yield generator.gen();
}
