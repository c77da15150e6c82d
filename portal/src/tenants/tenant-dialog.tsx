import type { VNode } from "preact";
import { getJson, postJson } from "../api/request.ts";
import type { Tenant } from "../api/types.ts";
import { formatJsonField, parseJsonField, parseTextField } from "../lib/field-values.ts";
import { useScope } from "../lib/scope.ts";
import { useRecordForm } from "../lib/use-record-form.ts";
import { Dialog, saveAndClose } from "../ui/dialog.tsx";
import { JsonField, TextField } from "../ui/fields.tsx";

/** Edits the record `tenant`, or adds one. In a tenant's view, the record is that tenant's. */
export function TenantDialog({ tenant }: { tenant?: Tenant | undefined }): VNode {
  const fixedId = useScope().viewedTenantId ?? tenant?.id;
  const getId = (draft: { id: string }): string => fixedId ?? draft.id.trim();
  const { draft, bindField, prepareSave } = useRecordForm({
    record: tenant,
    createDraft: (record) => ({
      id: fixedId ?? "",
      name: record?.name ?? "",
      externalId: record?.externalId ?? "",
      metadata: formatJsonField(record?.metadata),
    }),
    load: (values) => getJson<Tenant>(["tenants", getId(values)]),
    duplicateMessage: "A tenant with this ID already exists. Open it to edit it.",
  });

  async function saveTenant(): Promise<string> {
    const { changes } = await prepareSave();
    await postJson(["tenants"], {
      id: getId(draft),
      name: parseTextField(changes.name),
      externalId: parseTextField(changes.externalId),
      metadata: parseJsonField("metadata", changes.metadata),
    });
    return fixedId === undefined ? "Tenant added" : "Changes saved";
  }

  const isNew = fixedId === undefined;
  return (
    <Dialog
      title={isNew ? "Add a tenant" : "Edit tenant"}
      submit={{ label: isNew ? "Add tenant" : "Save changes", run: () => saveAndClose(saveTenant) }}
    >
      {isNew && (
        <TextField
          label="Tenant ID"
          hint="The tenantId of its endpoints and events. It cannot be changed."
          required
          pattern=".*\S.*"
          {...bindField("id")}
        />
      )}
      <TextField label="Name" placeholder="Optional" {...bindField("name")} />
      <TextField
        label="External ID"
        placeholder="Optional"
        hint="Its ID in another system. It must be unique."
        {...bindField("externalId")}
      />
      <JsonField label="Metadata" hint="An optional JSON object." rows={4} {...bindField("metadata")} />
    </Dialog>
  );
}
