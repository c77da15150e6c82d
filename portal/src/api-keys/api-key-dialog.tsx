import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { API_KEY_SCOPES, type ApiKeyScope } from "../../../src/api/access.ts";
import { postJson } from "../api/request.ts";
import type { CreatedApiKey } from "../api/types.ts";
import { useScope } from "../lib/scope.ts";
import { Copyable } from "../ui/copy.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Choice, SelectField, TextField } from "../ui/fields.tsx";
import { Notice } from "../ui/surfaces.tsx";

const SCOPE_HINTS: Readonly<Record<ApiKeyScope, string>> = {
  publish: "Publish events.",
  read: "Read endpoints, events, deliveries, event types and statistics.",
  manage: "Read, change endpoints, send tests, retry, replay and recover.",
  secrets: "Reveal and rotate signing secrets.",
  admin: "Everything, including API keys, tokens, tenants and the audit log.",
};

const LIFETIMES = [
  ["", "Never"],
  ["1d", "In 1 day"],
  ["7d", "In 7 days"],
  ["30d", "In 30 days"],
  ["90d", "In 90 days"],
  ["365d", "In 1 year"],
] as const;

function CreatedKeyDialog({ apiKey }: { apiKey: CreatedApiKey }): VNode {
  return (
    <Dialog title="API key created">
      <Notice tone="warn">
        Copy the key of <strong>{apiKey.name}</strong> now. Only its hash is stored, so it is not shown again.
      </Notice>
      <Copyable boxed text={apiKey.key} noun="API key" />
    </Dialog>
  );
}

export function ApiKeyDialog(): VNode {
  const { viewedTenantId } = useScope();
  const [name, setName] = useState("");
  const [scopes, setScopes] = useState<ApiKeyScope[]>([]);
  const [tenantId, setTenantId] = useState("");
  const [expiresIn, setExpiresIn] = useState("");

  async function createKey(): Promise<void> {
    if (scopes.length === 0) throw new Error("Choose at least one scope.");
    const apiKey = await postJson<CreatedApiKey>(["api-keys"], {
      name,
      scopes,
      tenantId: viewedTenantId ?? (tenantId.trim() || undefined),
      expiresIn: expiresIn || undefined,
    });
    // This opens even if the form was closed during the request, because the key cannot be read again.
    openDialog(<CreatedKeyDialog apiKey={apiKey} />);
  }

  const setScope = (changed: ApiKeyScope, isChecked: boolean): void =>
    setScopes(API_KEY_SCOPES.filter((scope) => (scope === changed ? isChecked : scopes.includes(scope))));
  return (
    <Dialog title="Create an API key" submit={{ label: "Create key", run: createKey }}>
      <TextField label="Name" hint="The audit log shows it as the actor." required value={name} onChange={setName} />
      <fieldset class="field">
        <legend class="label">Scopes</legend>
        {API_KEY_SCOPES.map((scope) => (
          <Choice
            key={scope}
            hint={SCOPE_HINTS[scope]}
            value={scopes.includes(scope)}
            onChange={(isChecked) => setScope(scope, isChecked)}
          >
            {scope}
          </Choice>
        ))}
      </fieldset>
      <div class="field-row">
        <TextField
          label="Tenant ID"
          placeholder="All tenants"
          readOnly={viewedTenantId !== undefined}
          value={viewedTenantId ?? tenantId}
          onChange={setTenantId}
        />
        <SelectField label="Expires" options={LIFETIMES} value={expiresIn} onChange={setExpiresIn} />
      </div>
    </Dialog>
  );
}
