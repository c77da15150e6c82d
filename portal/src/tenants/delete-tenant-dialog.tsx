import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TenantDeletionResult } from "../../../src/api/tenants.ts";
import { sendRequest } from "../api/request.ts";
import { countDeliveries } from "../endpoints/outage.ts";
import { formatCount, formatLimitedCount } from "../lib/format.ts";
import { getRouteTenantId } from "../lib/route.ts";
import { useResource } from "../lib/use-resource.ts";
import { Dialog, saveAndClose } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";

const POLL_INTERVAL_MS = 1_000;
const MAX_COUNTED_DELIVERIES = 10_000;

/** The request reports nothing until it ends, so the progress is the number of deliveries that still exist. */
function DeletionProgress({ tenantId }: { tenantId: string }): VNode {
  const loadCount = () => countDeliveries({ limit: MAX_COUNTED_DELIVERIES });
  const remaining = useResource(tenantId, loadCount, POLL_INTERVAL_MS).value;
  return (
    <div class="stack tight" role="status">
      <progress aria-label="Deletion" />
      <p class="muted">
        Deleting… {remaining && `${formatLimitedCount(remaining, "delivery", "deliveries")} left. `}
        It continues if you close this dialog.
      </p>
    </div>
  );
}

function describeDeletion({ endpointsDeleted, eventsDeleted, deliveriesDeleted }: TenantDeletionResult): string {
  const deliveries = formatCount(deliveriesDeleted, "delivery", "deliveries");
  return `${formatCount(endpointsDeleted, "endpoint")}, ${formatCount(eventsDeleted, "event")} and ${deliveries}`;
}

export function DeleteTenantDialog({ tenantId }: { tenantId: string }): VNode {
  const [typedId, setTypedId] = useState("");
  const [isDeleting, setIsDeleting] = useState(false);

  async function deleteTenant(): Promise<string> {
    setIsDeleting(true);
    const response = await sendRequest("DELETE", ["tenants", tenantId]).finally(() => setIsDeleting(false));
    const result: TenantDeletionResult = await response.json();
    if (!result.complete) {
      throw new Error(
        `The tenant's access has ended, and ${describeDeletion(result)} were deleted. Workers delete the rest, or you can delete again to continue.`,
      );
    }
    if (getRouteTenantId() === tenantId) location.hash = "#/tenants";
    return `Tenant deleted, with ${describeDeletion(result)}`;
  }

  const isConfirmed = typedId.trim() === tenantId.trim();
  return (
    <Dialog
      title="Delete this tenant?"
      submit={{ label: "Delete tenant", danger: true, disabled: !isConfirmed, run: () => saveAndClose(deleteTenant) }}
      closeLabel={isDeleting ? "Close" : "Go back"}
    >
      <p class="muted">
        This permanently deletes the endpoints, events, deliveries, tokens, API keys and audit log of{" "}
        <strong>{tenantId}</strong>. Pending deliveries are not sent. It cannot be undone.
      </p>
      <TextField label="Type the tenant ID to confirm" readOnly={isDeleting} value={typedId} onChange={setTypedId} />
      {isDeleting && <DeletionProgress tenantId={tenantId} />}
    </Dialog>
  );
}
