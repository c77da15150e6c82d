import * as z from "zod/mini";

/** An optional field in which, as in `@nestarc/webhook`, an empty string counts as absent. */
export function optionalOrEmpty<Output>(schema: z.ZodMiniType<Output>): z.ZodMiniType<Output | undefined> {
  return z.optional(
    z.pipe(
      z.transform((input: unknown) => (input === "" ? undefined : input)),
      z.optional(schema),
    ),
  );
}
