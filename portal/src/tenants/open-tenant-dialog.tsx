import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { getTenantHref } from "../lib/scope.ts";
import { useResource } from "../lib/use-resource.ts";
import { closeDialog, Dialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { suggestTenants } from "./tenant-search.ts";

export function OpenTenantDialog(): VNode {
  const [text, setText] = useState("");
  const tenantId = text.trim();
  function openTenant(): void {
    location.hash = getTenantHref(tenantId);
    closeDialog();
  }
  return (
    <Dialog title="Open a tenant's view" submit={{ label: "Open", disabled: tenantId === "", run: openTenant }}>
      <TextField
        label="Tenant ID"
        hint="Type to search by ID, name or endpoint. Any ID can be opened, listed here or not."
        value={text}
        onChange={setText}
      />
      <Loaded resource={useResource(tenantId, () => suggestTenants(tenantId))}>
        {(tenants) =>
          tenants.length > 0 && (
            <nav class="card link-list" aria-label="Matching tenants">
              {tenants.map(({ id, name }) => (
                <a key={id} href={getTenantHref(id)} onClick={closeDialog}>
                  {id}
                  {name && <span class="hint truncate">{name}</span>}
                </a>
              ))}
            </nav>
          )
        }
      </Loaded>
    </Dialog>
  );
}
