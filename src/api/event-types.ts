import type { Page, PageQuery } from "./common.ts";

/** An omitted field keeps its stored value, and `null` clears it. */
export interface EventTypeInput {
  /** The `type` of its events. */
  name: string;
  description?: string | null;
  /** A JSON Schema that the `data` of each published event must satisfy. Draft 2020-12 unless `$schema` names another. */
  schema?: Readonly<Record<string, unknown>> | null;
  /** An example of `data`. A test event of this type sends it. */
  example?: unknown;
  metadata?: Readonly<Record<string, unknown>> | null;
  /** If false, `schema` is only documentation. Default true. */
  validate?: boolean;
  /** Default false, also for an existing type, which is then restored. */
  archived?: boolean;
}

export interface EventTypeRecord {
  name: string;
  description: string | null;
  schema: Record<string, unknown> | null;
  example: unknown;
  metadata: Record<string, unknown> | null;
  validate: boolean;
  archived: boolean;
  createdAt: Date;
  updatedAt: Date;
}

export interface EventTypeQuery extends PageQuery {
  /** A case-insensitive substring of the name or description. */
  search?: string;
  includeArchived?: boolean;
  /** Default `asc`. */
  order?: "asc" | "desc";
}

/** The event types that are stored in the database. Those of the `events` option are not included. */
export interface EventTypesApi {
  /** Creates or updates a type, and restores an archived one. */
  upsert(input: EventTypeInput): Promise<EventTypeRecord>;
  get(name: string): Promise<EventTypeRecord | null>;
  /** Ordered by name. */
  list(query?: EventTypeQuery): Promise<Page<EventTypeRecord>>;
  /** Removes the type from the catalogue. Under `strictEvents` it can no longer be published. Throws `NOT_FOUND`. */
  archive(name: string): Promise<EventTypeRecord>;
  /** Deletes the type, and keeps its events. Returns false for an unknown name. */
  delete(name: string): Promise<boolean>;
}
