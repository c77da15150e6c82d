import type { VNode } from "preact";
import { sendRequest } from "../api/request.ts";
import { CustomerLinkDialog } from "../console/customer-link-dialog.tsx";
import { token } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { toggleTheme } from "../lib/theme.ts";
import { OpenTenantDialog } from "../tenants/open-tenant-dialog.tsx";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { type Link, Tabs } from "../ui/page.tsx";
import { Badge } from "../ui/surfaces.tsx";
import { runWithToast } from "../ui/toast.tsx";
import { Brand } from "./brand.tsx";

function TenantBar({ tenantId }: { tenantId: string }): VNode {
  const { canAdminister } = useScope();
  return (
    <aside class="scope-bar small" aria-label="Tenant in view">
      <div class="wrap cluster">
        <p>
          Viewing <strong>{tenantId}</strong> as the operator
        </p>
        <div class="cluster">
          {canAdminister && (
            <Button icon="link" onClick={() => openDialog(<CustomerLinkDialog tenantId={tenantId} />)}>
              Customer link
            </Button>
          )}
          <a class="button" href="#/">
            Back to console
          </a>
        </div>
      </div>
    </aside>
  );
}

/** Keeps the token if revoking it fails, so that the user sees the error and can try again. */
function signOut(): Promise<void> {
  return runWithToast(async () => {
    await sendRequest("DELETE", ["session"], { isUnscoped: true });
    token.value = null;
    return undefined;
  });
}

export function Header({ links, current }: { links: readonly Link[]; current: string }): VNode {
  const { canWrite, canManageSecrets, isOperator, viewedTenantId } = useScope();
  const signedInByToken = token.value !== null && window.self === window.top;
  return (
    <>
      <header class="top">
        <div class="wrap">
          <button type="button" class="button skip" onClick={() => document.querySelector("main")?.focus()}>
            Skip to content
          </button>
          <div class="top-row">
            <Brand />
            {!canWrite && !canManageSecrets && <Badge tone="neutral">Read-only</Badge>}
            {isOperator && (
              <Button icon="search" onClick={() => openDialog(<OpenTenantDialog />)}>
                Open tenant
              </Button>
            )}
            <Button variant="quiet" icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
            {signedInByToken && <Button variant="quiet" icon="exit" label="Sign out" onClick={signOut} />}
          </div>
          <Tabs label="Sections" links={links} current={current} />
        </div>
      </header>
      {viewedTenantId !== undefined && <TenantBar tenantId={viewedTenantId} />}
    </>
  );
}
