import type { VNode } from "preact";
import { getTenantHref, type Scope } from "../lib/scope.ts";
import type { Column } from "../ui/table.tsx";

interface TenantOwned {
  tenantId: string | null;
  broadcast?: boolean;
}

export function TenantLink({ tenantId, broadcast }: TenantOwned): VNode {
  if (tenantId === null) return <span class="muted">{broadcast ? "All tenants" : "No tenant"}</span>;
  return (
    <a class="truncate" href={getTenantHref(tenantId)}>
      {tenantId}
    </a>
  );
}

export function getTenantColumn({ allTenants }: Scope): Column<TenantOwned> | false {
  return allTenants && { label: "Tenant", width: 120, cell: (row) => <TenantLink {...row} /> };
}
