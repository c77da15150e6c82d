import { randomUUID } from "node:crypto";
import { containsText, NOW } from "../sql/expressions.ts";
import { buildKeysetOrder, type SortOrder } from "../sql/keyset-order.ts";
import { atomicQuery, type Query, select } from "../sql/query.ts";
import type { RowOf } from "../sql/shape.ts";
import { allOf, type Sql, sql } from "../sql/sql.ts";
import { DO_NOTHING, deleteStep, insertStep, type Step, updateStep } from "../sql/steps.ts";
import { limitPageBytes, sumByteLengths } from "./page-bytes.ts";
import { STORED_SHARD_COUNT } from "./shard-count.ts";

/** The version that migration 2 stores, while no event type has been stored. */
export const INITIAL_EVENT_TYPES_VERSION = "initial";

export const EVENT_TYPES_VERSION: Sql = sql`coalesce(
  (select version from hooklane.event_types_version where only_row = 1), 'initial')`;

const EVENT_TYPE = {
  name: "text",
  description: "text?",
  dataSchema: "text?",
  example: "text?",
  metadata: "text?",
  validates: "int",
  archived: "int",
  createdAt: "int",
  updatedAt: "int",
} as const;

const LISTED_EVENT_TYPE = { ...EVENT_TYPE, byteCount: "int" } as const;

export type EventTypeRow = RowOf<typeof EVENT_TYPE>;

export type EventTypeFields = Omit<EventTypeRow, "createdAt" | "updatedAt">;

export interface EventTypeConditions {
  name?: string;
  search?: string;
  includeArchived?: boolean;
  order?: SortOrder;
  afterName?: string;
}

export function selectEventTypes(filter: EventTypeConditions, limit: number): Query<typeof LISTED_EVENT_TYPE> {
  const { name, search, includeArchived, order, afterName } = filter;
  const { orderBy, isAfter } = buildKeysetOrder("name", order, afterName);
  const conditions = allOf([
    name !== undefined && sql`name = ${name}`,
    search !== undefined && containsText(sql`search_text`, sql`${search.toLowerCase()}`),
    !includeArchived && sql`archived = 0`,
    isAfter,
  ]);
  const rows = sql`select t.*, ${sumByteLengths("t.description", "t.data_schema", "t.example", "t.metadata")} as byte_count
    from hooklane.event_types t where ${conditions} order by ${orderBy} limit ${limit}`;
  return select(LISTED_EVENT_TYPE, sql`${limitPageBytes(rows, orderBy)} order by ${orderBy}`);
}

const SNAPSHOT_ROW = {
  version: "text",
  shardCount: "int?",
  name: "text?",
  description: "text?",
  dataSchema: "text?",
  example: "text?",
  validates: "int?",
  archived: "int?",
} as const;

export type SnapshotRow = RowOf<typeof SNAPSHOT_ROW>;

/** Selects the version and every type. If the version is `knownVersion` or no type exists, one row has a null `name`. */
export function selectEventTypesSnapshot(knownVersion: string): Query<typeof SNAPSHOT_ROW> {
  return select(
    SNAPSHOT_ROW,
    sql`select v.version, ${STORED_SHARD_COUNT} as shard_count, t.name, t.description, t.data_schema, t.example, t.validates, t.archived
        from (select ${EVENT_TYPES_VERSION} as version) v
        left join (select * from hooklane.event_types where ${EVENT_TYPES_VERSION} <> ${knownVersion}) t on true`,
  );
}

/** True if the preceding `writeEventType` or `deleteEventType` changed a row. */
export const IS_EVENT_TYPE_CHANGED: Sql = sql`exists (select 1 from step.changed)`;

function replaceVersion(): Step {
  return updateStep({
    name: "versioned",
    table: "event_types_version",
    set: { version: randomUUID() },
    where: IS_EVENT_TYPE_CHANGED,
  });
}

export function deleteEventType(name: string): Query<{ name: "text" }> {
  const deleted = deleteStep({
    name: "changed",
    table: "event_types",
    where: sql`name = ${name}`,
    returning: ["name"],
  });
  return atomicQuery([deleted, replaceVersion()], { name: "text" }, sql`select name from step.changed`);
}

const WRITTEN = { createdAt: "int", updatedAt: "int" } as const;

/** Returns no row, and writes nothing, if the stored type is no longer `previous`. */
export function writeEventType(fields: EventTypeFields, previous: EventTypeFields | undefined): Query<typeof WRITTEN> {
  const { name, description, dataSchema, example, metadata, validates, archived } = fields;
  const searchText = [name, description].join("\n").toLowerCase();
  const values = {
    description,
    data_schema: dataSchema,
    example,
    metadata,
    validates,
    archived,
    search_text: searchText,
    updated_at: NOW,
  };
  const step = { name: "changed", table: "event_types", returning: ["created_at", "updated_at"] };
  const write = previous
    ? updateStep({
        ...step,
        set: values,
        where: sql`name = ${name} and coalesce(description, '') = ${previous.description ?? ""}
          and coalesce(data_schema, '') = ${previous.dataSchema ?? ""}
          and coalesce(example, '') = ${previous.example ?? ""} and archived = ${previous.archived}
          and coalesce(metadata, '') = ${previous.metadata ?? ""} and validates = ${previous.validates}`,
      })
    : insertStep({ ...step, values: { name, ...values, created_at: NOW }, onConflict: DO_NOTHING });
  return atomicQuery([write, replaceVersion()], WRITTEN, sql`select created_at, updated_at from step.changed`);
}
