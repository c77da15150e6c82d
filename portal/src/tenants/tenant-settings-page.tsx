import type { VNode } from "preact";
import type { Tenant } from "../api/types.ts";
import { ApiKeyTable, CreateApiKeyButton } from "../api-keys/api-keys-page.tsx";
import { useScope } from "../lib/scope.ts";
import { useResource } from "../lib/use-resource.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Copyable } from "../ui/copy.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Card, PropertyList } from "../ui/surfaces.tsx";
import { DateTime } from "../ui/time.tsx";
import { DeleteTenantDialog } from "./delete-tenant-dialog.tsx";
import { RevokeTokensDialog } from "./revoke-tokens-dialog.tsx";
import { TenantDialog } from "./tenant-dialog.tsx";
import { findTenant } from "./tenant-search.ts";

function TenantSettings({ tenantId, record }: { tenantId: string; record: Tenant | undefined }): VNode {
  const { canAdminister, hasAdminScope } = useScope();
  const actions = (
    <>
      <Button icon="off" onClick={() => openDialog(<RevokeTokensDialog tenantId={tenantId} />)}>
        Revoke tokens
      </Button>
      <Button icon="trash" onClick={() => openDialog(<DeleteTenantDialog tenantId={tenantId} />)}>
        Delete tenant
      </Button>
    </>
  );
  const editButton = (
    <Button icon="edit" onClick={() => openDialog(<TenantDialog tenant={record} />)}>
      Edit
    </Button>
  );
  return (
    <Page
      title={record?.name?.trim() || tenantId}
      subtitle="Only the operator sees this page."
      back={{ label: "Tenants", href: "#/tenants" }}
      actions={canAdminister && actions}
    >
      <Card title="Details" actions={canAdminister && editButton}>
        <PropertyList
          properties={{
            "Tenant ID": <Copyable text={tenantId} noun="tenant ID" />,
            Record: !record && "None. Saving a name, external ID or metadata adds it to the list of tenants.",
            "External ID": record?.externalId && <Copyable text={record.externalId} noun="external ID" />,
            Metadata: record?.metadata && <Code label="JSON" text={JSON.stringify(record.metadata)} />,
            Added: record && <DateTime at={record.createdAt} />,
          }}
        />
      </Card>
      {hasAdminScope && (
        <Card title="API keys" actions={<CreateApiKeyButton />} flush>
          <ApiKeyTable />
        </Card>
      )}
    </Page>
  );
}

export function TenantSettingsPage(): VNode {
  const { viewedTenantId: tenantId = "" } = useScope();
  return (
    <Loaded resource={useResource(tenantId, () => findTenant(tenantId))} framed>
      {(record) => <TenantSettings tenantId={tenantId} record={record ?? undefined} />}
    </Loaded>
  );
}
