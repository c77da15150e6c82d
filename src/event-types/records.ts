import type { AuditAction } from "../api/access.ts";
import { createNotFoundError } from "../api/errors.ts";
import type { EventTypeRecord, EventTypesApi } from "../api/event-types.ts";
import type { Context } from "../runtime/context.ts";
import { withAuditEntry } from "../store/queries/audit.ts";
import {
  deleteEventType,
  type EventTypeFields,
  type EventTypeRow,
  IS_EVENT_TYPE_CHANGED,
  selectEventTypes,
  writeEventType,
} from "../store/queries/event-types.ts";
import { computePageLimit } from "../store/queries/page-bytes.ts";
import type { Query } from "../store/sql/query.ts";
import type { RowOf, Shape } from "../store/sql/shape.ts";
import { STALE_READ, writeOptimistically } from "../util/optimistic-write.ts";
import { trimmedNameSchema } from "../validation/fields.ts";
import { decodeNameCursor, toNamePage } from "../validation/name-cursor.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { copyMetadata, serializeField } from "../validation/stored-json.ts";
import { eventTypeInput, eventTypeQuery } from "./input.ts";
import { assertValidSchema } from "./json-schema.ts";

/** The limits that apply separately to `schema` and to `example`. */
const JSON_LIMITS = { bodyBytes: 128 * 1024, bodyDepth: 64 };

const EMPTY_FIELDS = { description: null, dataSchema: null, example: null, metadata: null, validates: 1 };

function toRecord(row: EventTypeRow): EventTypeRecord {
  return {
    name: row.name,
    description: row.description,
    schema: JSON.parse(row.dataSchema ?? "null"),
    example: JSON.parse(row.example ?? "null"),
    metadata: JSON.parse(row.metadata ?? "null"),
    validate: row.validates === 1,
    archived: row.archived === 1,
    createdAt: new Date(row.createdAt),
    updatedAt: new Date(row.updatedAt),
  };
}

function serializeOptional(value: unknown, field: string): string | null | undefined {
  return value === undefined || value === null ? value : serializeField(value, field, JSON_LIMITS, "event type");
}

async function findEventType({ db }: Context, input: unknown): Promise<EventTypeRow | undefined> {
  const name = trimmedNameSchema.safeParse(input).data;
  return name === undefined ? undefined : (await db.run(selectEventTypes({ name, includeArchived: true }, 1)))[0];
}

function runAudited<Columns extends Shape>(
  { db, actor }: Context,
  query: Query<Columns>,
  action: AuditAction,
  name: string,
): Promise<RowOf<Columns>[]> {
  return db.run(withAuditEntry(query, actor, { action, tenant: "", targetId: name }, IS_EVENT_TYPE_CHANGED));
}

/** `change` runs again if another change commits first. */
async function reviseEventType(
  context: Context,
  name: string,
  change: (previous: EventTypeRow | undefined) => EventTypeFields | Promise<EventTypeFields>,
): Promise<EventTypeRecord> {
  return writeOptimistically("event type", async () => {
    const previous = await findEventType(context, name);
    const fields = await change(previous);
    if (previous && Object.entries(fields).every(([key, value]) => previous[key as keyof EventTypeRow] === value)) {
      return toRecord(previous);
    }
    const action = fields.archived && previous?.archived === 0 ? "event_type.archived" : "event_type.upserted";
    const [written] = await runAudited(context, writeEventType(fields, previous), action, fields.name);
    return written ? toRecord({ ...fields, ...written }) : STALE_READ;
  });
}

export function createEventTypesApi(context: Context): EventTypesApi {
  return {
    async upsert(input) {
      const parsed = parseOrThrow(eventTypeInput, input, "INVALID_INPUT", "event type");
      const { name, description, schema, example, metadata, validate, archived = false } = parsed;
      const changes = Object.entries({
        description,
        dataSchema: serializeOptional(schema, "schema"),
        example: serializeOptional(example, "example"),
        metadata: metadata && JSON.stringify(copyMetadata(metadata, "event type")),
        validates: validate === undefined ? undefined : Number(validate),
      }).filter(([, value]) => value !== undefined);
      return reviseEventType(context, name, async (previous) => {
        const fields = {
          ...EMPTY_FIELDS,
          ...previous,
          ...Object.fromEntries(changes),
          name,
          archived: Number(archived),
        };
        if (fields.validates && fields.dataSchema !== null) await assertValidSchema(fields.dataSchema, fields.example);
        return fields;
      });
    },

    async get(name) {
      const row = await findEventType(context, name);
      return row ? toRecord(row) : null;
    },

    async list(query = {}) {
      const { limit, cursor, ...filter } = parseOrThrow(eventTypeQuery, query, "INVALID_INPUT", "query");
      const rows = await context.db.run(
        selectEventTypes({ ...filter, afterName: decodeNameCursor(cursor) }, limit + 1),
      );
      return toNamePage(rows.map(toRecord), computePageLimit(rows, limit), ({ name }) => name);
    },

    archive: (name) =>
      reviseEventType(context, name, (previous) => {
        if (!previous) throw createNotFoundError("event type", name);
        return { ...previous, archived: 1 };
      }),

    async delete(input) {
      const name = trimmedNameSchema.safeParse(input).data;
      return (
        name !== undefined && (await runAudited(context, deleteEventType(name), "event_type.deleted", name)).length > 0
      );
    },
  };
}
