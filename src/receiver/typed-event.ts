import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { EventSchemas } from "../api/events.ts";
import { validateData } from "../validation/event-schema.ts";

export interface Untyped {
  /** `null` when the request names no type. */
  type: string | null;
  data: unknown;
}

type Typed<Schemas extends EventSchemas> = string extends keyof Schemas
  ? Untyped
  : { [Type in keyof Schemas]: { type: Type; data: StandardSchemaV1.InferOutput<Schemas[Type]> } }[keyof Schemas];

/** `unlisted` is an event whose type is missing from `events`, if that option is set. */
export type ReceivedEvent<Schemas extends EventSchemas> =
  ({ kind: "event" } & Typed<Schemas>) | ({ kind: "unlisted" } & Untyped);

/** Validates `data` with the schema of its type. Rejects with `EventValidationError`. */
export async function validateEvent<Schemas extends EventSchemas>(
  schemas: EventSchemas | undefined,
  { type, data }: Untyped,
): Promise<ReceivedEvent<Schemas>> {
  const schema = schemas && type !== null && Object.hasOwn(schemas, type) ? schemas[type] : undefined;
  if (schemas && !schema) return { kind: "unlisted", type, data };
  return { kind: "event", type, data: schema ? await validateData(schema, data) : data } as ReceivedEvent<Schemas>;
}
