import type { VNode } from "preact";
import { getJson, sendRequest } from "../api/request.ts";
import type { ApiKey, Page as List } from "../api/types.ts";
import { TenantLink } from "../console/tenant-column.tsx";
import { useScope } from "../lib/scope.ts";
import { usePages } from "../lib/use-pages.ts";
import { SLOW_INTERVAL_MS } from "../lib/use-resource.ts";
import { Button, type ButtonProps } from "../ui/button.tsx";
import { openConfirmation } from "../ui/confirm.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Badge, Card, Chips } from "../ui/surfaces.tsx";
import { PagedTable } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { ApiKeyDialog } from "./api-key-dialog.tsx";

function getKeyStatus({ revokedAt, expiresAt }: ApiKey): "Active" | "Revoked" | "Expired" {
  if (revokedAt) return "Revoked";
  return expiresAt && Date.parse(expiresAt) <= Date.now() ? "Expired" : "Active";
}

function confirmRevoke({ id, name, keyPrefix }: ApiKey): void {
  openConfirmation({
    title: "Revoke this API key?",
    consequence: `Requests with “${name}” (${keyPrefix}…) are rejected within a second. This cannot be undone.`,
    label: "Revoke key",
    danger: true,
    async action() {
      await sendRequest("DELETE", ["api-keys", id]);
      return "API key revoked";
    },
  });
}

const renderTime = (at: string | null): VNode | string => (at ? <RelativeTime at={at} /> : "never");

export function CreateApiKeyButton({ variant }: Pick<ButtonProps, "variant">): VNode | null {
  if (!useScope().canAdminister) return null;
  return (
    <Button variant={variant} icon="plus" onClick={() => openDialog(<ApiKeyDialog />)}>
      Create API key
    </Button>
  );
}

/** Lists all keys, or in a tenant's view those that are bound to it. */
export function ApiKeyTable(): VNode {
  const { canAdminister, allTenants, viewedTenantId: tenantId } = useScope();
  const loadPage = (cursor: string | undefined): Promise<List<ApiKey>> =>
    getJson(["api-keys"], { tenantId, cursor, limit: 25 });
  return (
    <PagedTable
      label="API keys"
      pages={usePages(tenantId, loadPage, SLOW_INTERVAL_MS)}
      empty={
        <Empty icon="key" title="No API keys yet">
          Give each program its own key, with only the scopes that it needs.
        </Empty>
      }
      getKey={({ id }) => id}
      columns={[
        {
          label: "Name",
          layoutClass: "title",
          cell: ({ name, keyPrefix }) => (
            <>
              <strong class="truncate">{name}</strong>
              <code class="truncate muted">{keyPrefix}…</code>
            </>
          ),
        },
        { label: "Scopes", layoutClass: "full-width", cell: ({ scopes }) => <Chips items={scopes} /> },
        allTenants && {
          label: "Tenant",
          width: 120,
          cell: ({ tenantId }) => <TenantLink tenantId={tenantId} broadcast />,
        },
        {
          label: "Status",
          width: 104,
          layoutClass: "status",
          cell(apiKey) {
            const status = getKeyStatus(apiKey);
            return <Badge tone={status === "Active" ? "success" : "neutral"}>{status}</Badge>;
          },
        },
        { label: "Last used", width: 112, layoutClass: "labelled muted", cell: (key) => renderTime(key.lastUsedAt) },
        { label: "Expires", width: 112, layoutClass: "labelled muted", cell: (key) => renderTime(key.expiresAt) },
        canAdminister && {
          label: "Actions",
          width: 108,
          layoutClass: "end",
          cell: (apiKey) =>
            getKeyStatus(apiKey) === "Active" && (
              <Button label={`Revoke ${apiKey.name}`} onClick={() => confirmRevoke(apiKey)}>
                Revoke
              </Button>
            ),
        },
      ]}
    />
  );
}

export function ApiKeysPage(): VNode {
  return (
    <Page
      title="API keys"
      subtitle="Credentials for the programs that call the HTTP API."
      actions={<CreateApiKeyButton variant="primary" />}
    >
      <Card flush>
        <ApiKeyTable />
      </Card>
    </Page>
  );
}
