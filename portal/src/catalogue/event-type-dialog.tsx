import type { VNode } from "preact";
import { getJson, postJson } from "../api/request.ts";
import type { StoredEventType } from "../api/types.ts";
import { formatJsonField, parseJsonField, parseTextField } from "../lib/field-values.ts";
import { useRecordForm } from "../lib/use-record-form.ts";
import { Dialog, saveAndClose } from "../ui/dialog.tsx";
import { Choice, JsonField, TextField } from "../ui/fields.tsx";

/** Edits the stored `eventType`, or adds one. */
export function EventTypeDialog({ eventType }: { eventType?: StoredEventType }): VNode {
  const { draft, bindField, prepareSave } = useRecordForm({
    record: eventType,
    createDraft: (record) => ({
      name: record?.name ?? "",
      description: record?.description ?? "",
      schema: formatJsonField(record?.schema),
      validate: record?.validate ?? true,
      example: formatJsonField(record?.example),
    }),
    load: ({ name }) => getJson<StoredEventType>(["event-types", name.trim()]),
    duplicateMessage: "An event type with this name is already stored. It may be archived.",
  });

  async function saveEventType(): Promise<string> {
    const { changes, latest } = await prepareSave();
    await postJson(["event-types"], {
      name: draft.name,
      description: parseTextField(changes.description),
      schema: parseJsonField("schema", changes.schema),
      validate: changes.validate,
      example: parseJsonField("example", changes.example),
      // Without this, an upsert restores an archived type.
      archived: latest?.archived,
    });
    return eventType ? "Changes saved" : "Event type added";
  }

  return (
    <Dialog
      title={eventType ? `Edit ${eventType.name}` : "Add an event type"}
      submit={{ label: eventType ? "Save changes" : "Add event type", run: () => saveAndClose(saveEventType) }}
    >
      {!eventType && (
        <TextField label="Name" placeholder="order.shipped" required pattern=".*\S.*" {...bindField("name")} />
      )}
      <TextField label="Description" placeholder="Optional" {...bindField("description")} />
      <JsonField
        label="JSON Schema"
        hint="Optional. It describes the event's data, in draft 2020-12 unless $schema names another."
        rows={8}
        {...bindField("schema")}
      />
      <Choice hint="Otherwise the schema is only documentation." {...bindField("validate")}>
        Reject events that do not match the schema
      </Choice>
      <JsonField label="Example data" hint="Optional JSON. A test event sends it." rows={4} {...bindField("example")} />
    </Dialog>
  );
}
