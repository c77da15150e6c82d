import { matchesGlob } from "../../../src/domain/glob.ts";
import type { EventType } from "../api/types.ts";
import { allowsPath } from "./schema.ts";

/** Returns a message for each type pattern or condition path that no event of the catalogue can match. */
export function findSubscriptionWarnings(
  catalogue: readonly EventType[],
  types: readonly string[],
  paths: readonly string[],
): string[] {
  const isUnlisted = (pattern: string): boolean =>
    pattern !== "*" && catalogue.length > 0 && !catalogue.some(({ type }) => matchesGlob(pattern, type));
  const subscribed = catalogue.filter(({ type }) => types.some((pattern) => matchesGlob(pattern, type)));
  const schemas = subscribed.flatMap(({ schema }) => (schema ? [schema] : []));
  const hasAllSchemas = schemas.length > 0 && schemas.length === subscribed.length;

  function checkPath(path: string): string[] {
    if (schemas.some((schema) => allowsPath(schema, path.split(".")))) return [];
    if (path.startsWith("data.")) {
      return [`Conditions are read inside an event's data. Write “${path.slice("data.".length)}”, not “${path}”.`];
    }
    return hasAllSchemas
      ? [`None of the selected event types has the field “${path}”, so no event matches this condition.`]
      : [];
  }

  return [
    ...types.filter(isUnlisted).map((pattern) => `“${pattern}” matches no listed event type. Check its spelling.`),
    ...paths.flatMap(checkPath),
  ];
}
