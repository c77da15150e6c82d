import type { EventTypesSnapshot, StoredEventType } from "../../event-types/snapshot.ts";
import type { Context } from "../../runtime/context.ts";
import { runWithTimeLimit, TIMED_OUT } from "../../util/run-with-time-limit.ts";
import type { Settings } from "../settings.ts";
import type { EventType } from "../wire-types.ts";
import { generateExample } from "./example.ts";
import { getOutputJsonSchema, inlineReferences, type JsonSchema } from "./json-schema.ts";

const EXAMPLE_TIMEOUT_MS = 500;

/** A stored schema that is only documentation may be malformed, and any may describe a huge value. It gets no example. */
function generateStoredExample(schema: JsonSchema): unknown {
  try {
    const example = runWithTimeLimit(EXAMPLE_TIMEOUT_MS, () => generateExample(schema));
    return example === TIMED_OUT ? undefined : example;
  } catch {
    return undefined;
  }
}

/**
 * Returns a function that reads the catalogue, sorted by type. Each field comes from the stored type, or else from the
 * handler option `eventTypes`, or else from the schema in the option `events`.
 */
export function createCatalogueReader(
  context: Context,
  eventTypes: Settings["eventTypes"],
): () => Promise<EventType[]> {
  const schemas = context.config.events;
  const optionsByType = new Map(Object.entries(eventTypes));
  const catalogues = new WeakMap<EventTypesSnapshot, EventType[]>();

  function describeType(type: string, stored: StoredEventType | undefined): EventType[] {
    const options = optionsByType.get(type) ?? {};
    if (options === false || stored?.archived) return [];
    const storedSchema: JsonSchema | null = JSON.parse(stored?.dataSchema ?? "null");
    const source = storedSchema ?? (options.schema as JsonSchema | undefined) ?? getOutputJsonSchema(schemas.get(type));
    const schema = source ? inlineReferences(source) : null;
    const schemaDescription = typeof schema?.description === "string" ? schema.description : null;
    const description = stored?.description ?? options.description ?? schemaDescription;
    const example =
      JSON.parse(stored?.example ?? "null") ??
      options.example ??
      (schema && (storedSchema ? generateStoredExample : generateExample)(schema));
    return [{ type, description, schema, example: example ?? null }];
  }

  function buildCatalogue({ types }: EventTypesSnapshot): EventType[] {
    const names = new Set([...schemas.keys(), ...optionsByType.keys(), ...types.keys()]);
    return [...names].sort().flatMap((type) => describeType(type, types.get(type)));
  }

  return async () => catalogues.getOrInsertComputed(await context.eventTypes.refresh(), buildCatalogue);
}
