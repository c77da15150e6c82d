import * as z from "zod/mini";
import { HooklaneError } from "../../api/errors.ts";
import { SCHEMA_VERSION } from "./migrations.ts";

export interface VersionRange {
  /** The schema version that the database has. Default 0, an empty database. */
  from?: number;
  /** The schema version to reach. Default: that of this release. */
  to?: number;
}

function createVersionSchema(min: number) {
  const message = `must be an integer from ${min} to ${SCHEMA_VERSION}`;
  return z.int(message).check(z.gte(min, message), z.lte(SCHEMA_VERSION, message));
}

export const versionRangeFields = {
  from: z._default(createVersionSchema(0), 0),
  to: z._default(createVersionSchema(1), SCHEMA_VERSION),
};

/** Empty output would be saved as a migration that does nothing. */
export function createEmptyRangeError({ from, to }: Required<VersionRange>): HooklaneError {
  return new HooklaneError(
    "INVALID_OPTION",
    `There is no migration from version ${from} to version ${to}. Set from to the schema version that the database has.`,
  );
}
