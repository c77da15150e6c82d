import type { Command } from "commander";
import { createNotFoundError } from "../../api/errors.ts";
import type { EventTypeInput, EventTypeRecord } from "../../api/event-types.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { appendList, type Flags, parseNonEmpty } from "../flags.ts";
import { printResult } from "../terminal/output.ts";
import { type PageFlags, printListing, withPageFlags } from "../terminal/pages.ts";
import { type Columns, formatDetails } from "../terminal/table.ts";
import { createHooksAction } from "../with-hooks.ts";
import { parseJsonFlag } from "./endpoint-fields.ts";
import { applyResetFlag } from "./reset-flag.ts";

const EVENT_TYPE_COLUMNS: Columns<EventTypeRecord> = {
  NAME: ({ name }) => name,
  SCHEMA: ({ schema }) => schema !== null,
  ARCHIVED: ({ archived }) => archived,
  DESCRIPTION: ({ description }) => description,
};

function formatEventType(eventType: EventTypeRecord): string {
  return formatDetails({
    Name: eventType.name,
    Description: eventType.description,
    Archived: eventType.archived || null,
    Schema: eventType.schema,
    Validated: eventType.schema && eventType.validate,
    Example: eventType.example === null ? null : JSON.stringify(eventType.example),
    Metadata: eventType.metadata,
    Created: eventType.createdAt,
    Updated: eventType.updatedAt,
  });
}

export function addEventTypes(program: Command): void {
  const eventTypes = program.command("event-types").description("list, store and archive event types");
  for (const add of [addList, addGet, addUpsert, addArchive, addDelete]) add(eventTypes);
}

function addList(eventTypes: Command): void {
  withPageFlags(eventTypes.command("list", { isDefault: true }).description("list the stored event types"))
    .option("--search <text>", "only those with this text in the name or description")
    .option("--include-archived", "also the archived ones")
    .action(
      createHooksAction((hooks, flags: Flags<PageFlags & { search?: string; includeArchived?: boolean }>) => {
        const { search, includeArchived } = flags;
        return printListing(flags, {
          read: (page) => hooks.eventTypes.list({ search, includeArchived, ...page }),
          columns: EVENT_TYPE_COLUMNS,
          empty: "No stored event types.",
        });
      }),
    );
}

function addEventTypeCommand(eventTypes: Command, name: string, description: string): Command {
  return eventTypes.command(name).description(description).argument("<name>", "the event type", parseNonEmpty);
}

function addGet(eventTypes: Command): void {
  addEventTypeCommand(eventTypes, "get", "show a stored event type").action(
    createHooksAction(async (hooks, flags, name: string) => {
      const eventType = await hooks.eventTypes.get(name);
      if (!eventType) throw createNotFoundError("event type", name);
      printResult(flags, eventType, formatEventType);
    }),
  );
}

interface UpsertFlags {
  description?: string;
  dataSchema?: string;
  example?: string;
  metadata?: string;
  validate?: boolean;
  reset?: string[];
}

function addUpsert(eventTypes: Command): void {
  addEventTypeCommand(eventTypes, "upsert", "store, update or restore an event type")
    .option("--description <text>", "a human-readable description")
    // --schema is the global flag that names the PostgreSQL schema.
    .option("--data-schema <json|@file>", "a JSON Schema that the data of each event must satisfy")
    .option("--validate", "reject events that do not satisfy the schema (the default of a new type)")
    .option("--no-validate", "use the schema only as documentation")
    .option("--example <json|@file>", "an example of the data")
    .option("--metadata <json|@file>", "arbitrary JSON to store with the type")
    .option("--reset <flag>", "clear that flag's field; may be repeated", appendList)
    .action(
      createHooksAction(async (hooks, flags: Flags<UpsertFlags>, name: string) => {
        const supplied = {
          description: flags.description,
          dataSchema: await parseJsonFlag("--data-schema", flags.dataSchema),
          example: await parseJsonFlag("--example", flags.example),
          metadata: await parseJsonFlag("--metadata", flags.metadata),
        };
        const { dataSchema: schema, ...fields } = applyResetFlag(supplied, flags.reset) as typeof supplied;
        const input = { ...fields, schema, name, validate: flags.validate } as EventTypeInput;
        printResult(flags, await hooks.eventTypes.upsert(input), formatEventType);
      }),
    );
}

function addArchive(eventTypes: Command): void {
  addEventTypeCommand(eventTypes, "archive", "remove an event type from the catalogue, and keep its record").action(
    createHooksAction(async (hooks, flags, name: string) => {
      printResult(flags, await hooks.eventTypes.archive(name), formatEventType);
    }),
  );
}

function addDelete(eventTypes: Command): void {
  addEventTypeCommand(eventTypes, "delete", "delete a stored event type; its events are kept").action(
    createHooksAction(async (hooks, flags, name: string) => {
      if (!(await hooks.eventTypes.delete(name))) throw createNotFoundError("event type", name);
      printResult(flags, { name, deleted: true }, () => `Deleted ${escapeControlCharacters(name)}.`);
    }),
  );
}
