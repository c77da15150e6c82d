import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { hasErrorCode } from "../api/api-error.ts";
import { getJson, sendRequest } from "../api/request.ts";
import type { Endpoint } from "../api/types.ts";
import { useScope } from "../lib/scope.ts";
import { Dialog, saveAndClose } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { AdvancedFields, type Form } from "./advanced-fields.tsx";
import { DestinationFields } from "./destination-fields.tsx";
import { createDraft, diffDrafts, mergeDrafts } from "./draft.ts";
import { SubscriptionNotices } from "./subscription-notices.tsx";
import { TypePicker } from "./type-picker.tsx";
import { useIdempotentCreate } from "./use-idempotent-create.ts";

const CONFLICT_MESSAGE =
  "Someone else changed this endpoint while you were editing, so nothing was saved. " +
  "The form now combines their changes with yours. Check it and save again.";

const INITIAL_STATES = {
  active: { label: "Active", hint: "Events are sent from now on." },
  paused: { label: "Paused", hint: "Events are queued, and sent when you resume it." },
  disabled: { label: "Disabled", hint: "Events are not queued until the operator enables it." },
} as const;

/** Edits `endpoint`, or adds one if it is undefined. */
export function EndpointDialog(props: { endpoint?: Endpoint }): VNode {
  const { session, allTenants, isOperator, getHref } = useScope();
  const [endpoint, setEndpoint] = useState(props.endpoint);
  const savedDraft = createDraft(endpoint);
  const [draft, setDraft] = useState(savedDraft);
  const [tenantId, setTenantId] = useState("");
  const [state, setState] = useState<Endpoint["state"]>("active");
  const { createEndpoint, mayExist } = useIdempotentCreate();
  const form: Form = {
    saved: savedDraft,
    isEditable: (field) => session.endpointFields.includes(field) && !(endpoint && field === "secret"),
    bindField: (field) => ({
      value: draft[field],
      onChange: (value) => setDraft((previous) => ({ ...previous, [field]: value })),
    }),
  };

  async function updateEndpoint({ id, version }: Endpoint): Promise<void> {
    try {
      await sendRequest("PATCH", ["endpoints", id], {
        body: { ...diffDrafts(savedDraft, draft), expectedVersion: version },
      });
    } catch (error) {
      if (!hasErrorCode(error, "CONFLICT")) throw error;
      const latest = await getJson<Endpoint>(["endpoints", id]);
      if (latest.version === version) throw error;
      setEndpoint(latest);
      setDraft((local) => mergeDrafts(savedDraft, local, createDraft(latest)));
      throw new Error(CONFLICT_MESSAGE);
    }
  }

  async function saveDraft(): Promise<void> {
    let created: Endpoint | undefined;
    const wasOpen = await saveAndClose(async () => {
      if (endpoint) await updateEndpoint(endpoint);
      else created = await createEndpoint(draft, { tenantId: tenantId.trim() || undefined, state });
      return created ? "Endpoint added" : "Changes saved";
    });
    if (created && wasOpen) location.hash = getHref(["endpoints", created.id], { tab: "settings" });
  }

  return (
    <Dialog
      title={endpoint ? "Edit endpoint" : "Add an endpoint"}
      submit={{ label: endpoint ? "Save changes" : "Add endpoint", run: saveDraft }}
      notices={<SubscriptionNotices types={draft.types ?? ["*"]} conditions={draft.match} />}
    >
      <DestinationFields {...form} />
      {form.isEditable("description") && (
        <TextField label="Description" placeholder="Optional" {...form.bindField("description")} />
      )}
      {allTenants && !endpoint && (
        <TextField
          label="Tenant"
          hint="Without one, it gets only broadcasts and events that have no tenant."
          readOnly={mayExist}
          value={tenantId}
          onChange={setTenantId}
        />
      )}
      {form.isEditable("types") && (
        <TypePicker key={endpoint?.version} types={draft.types} onChange={form.bindField("types").onChange} />
      )}
      <AdvancedFields {...form}>
        {form.isEditable("externalId") && (
          <TextField
            label="External ID"
            hint="The endpoint's ID in your own system. It must be unique in the tenant."
            readOnly={mayExist}
            {...form.bindField("externalId")}
          />
        )}
        {!endpoint && (
          <SelectField
            label="Initial state"
            hint={INITIAL_STATES[state].hint}
            options={Object.entries(INITIAL_STATES)
              .filter(([name]) => (mayExist ? name === state : isOperator || name !== "disabled"))
              .map(([name, { label }]) => [name, label])}
            value={state}
            onChange={(name) => setState(name as Endpoint["state"])}
          />
        )}
      </AdvancedFields>
    </Dialog>
  );
}
