import * as z from "zod/mini";
import { HooklaneError } from "../../../api/errors.ts";
import type { Namespace } from "../../sql/render.ts";

export interface PostgresNamespace extends Namespace {
  /** Validated by `schemaNameOption`, so it is safe inside SQL text. */
  readonly schema: string;
  /** Whether the store checks if Citus has distributed the schema. */
  readonly detectsCitus?: boolean;
  /** The number of shards of the instance to which the schema belongs. */
  readonly shardCount: number;
}

/** An empty table that exists only in a distributed schema. Citus sends a statement that names it to the schema's node. */
export const PLACEMENT_TABLE = "placement";

export const schemaNameOption = z._default(
  z.string().check(z.regex(/^[a-z_][a-z0-9_]{0,62}$/, "must be lower-case letters, digits and underscores")),
  "hooklane",
);

export const MAX_SHARDS = 64;

export const shardCountOption = z._default(z.int().check(z.gte(1), z.lte(MAX_SHARDS)), 1);

/** PostgreSQL truncates longer names, which would give two shards one schema. */
const MAX_SCHEMA_NAME_LENGTH = 63;

export function createNamespace(schema: string, shardCount = 1): PostgresNamespace {
  return { dialect: "postgres", schema, prefix: `"${schema}".`, shardCount };
}

/** The first shard is `schema` itself, so that an existing database can become it. */
export function createShardNamespaces(schema: string, shardCount: number): PostgresNamespace[] {
  return Array.from({ length: shardCount }, (_, index) => {
    const name = index === 0 ? schema : `${schema}_shard_${index}`;
    if (name.length <= MAX_SCHEMA_NAME_LENGTH) return createNamespace(name, shardCount);
    throw new HooklaneError(
      "INVALID_OPTION",
      `The schema name ${name} has ${name.length} characters; the maximum is ${MAX_SCHEMA_NAME_LENGTH}. Shorten the option schema.`,
    );
  });
}
