import type { StandardSchemaV1 } from "@standard-schema/spec";
import * as z from "zod/mini";
import { EventValidationError } from "../api/errors.ts";

export const standardSchema = z.custom<StandardSchemaV1>(
  (value) => typeof (value as StandardSchemaV1 | null)?.["~standard"]?.validate === "function",
  "must be a Standard Schema, such as one of zod, valibot or arktype",
);

function unwrapResult(result: StandardSchemaV1.Result<unknown>): unknown {
  if (!result.issues) return result.value;
  throw new EventValidationError(
    // arktype's issue lists are Array subclasses whose map() returns the subclass, so Array.from is used.
    Array.from(result.issues, ({ path = [], message }) => ({
      path: [
        "data",
        ...Array.from(path, (segment) => String(typeof segment === "object" ? segment.key : segment)),
      ].join("."),
      message,
    })),
  );
}

/** Returns the schema's output, as a promise only if the schema is asynchronous. Throws `EventValidationError`. */
export function validateData(schema: StandardSchemaV1, data: unknown): unknown | Promise<unknown> {
  const result = schema["~standard"].validate(data);
  return "then" in result ? Promise.resolve(result).then(unwrapResult) : unwrapResult(result);
}
