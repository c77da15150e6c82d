import { createInvalidInputError } from "../errors.ts";

/** Returns the flag of each field: `external-id` for `externalId`. */
function mapFlagsToFields(fields: object): Record<string, string> {
  const toFlag = (field: string): string => field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return Object.fromEntries(Object.keys(fields).map((field) => [toFlag(field), field]));
}

/** Returns a copy of `fields` in which those that `--reset` names are null. */
export function applyResetFlag(
  fields: Record<string, unknown>,
  flagNames: readonly string[] = [],
  fieldsByFlag: Readonly<Record<string, string>> = mapFlagsToFields(fields),
): object {
  const result = { ...fields };
  for (const flagName of flagNames) {
    const field = Object.hasOwn(fieldsByFlag, flagName) && fieldsByFlag[flagName];
    if (!field) throw createInvalidInputError(`--reset accepts one of ${Object.keys(fieldsByFlag).join(", ")}.`);
    if ((fields[field] ?? null) !== null)
      throw createInvalidInputError(`Specify either --${flagName} or --reset ${flagName}.`);
    result[field] = null;
  }
  return result;
}
