import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { postJson } from "../api/request.ts";
import type { RetryFailedResult } from "../api/types.ts";
import { formatCount, formatDateTime } from "../lib/format.ts";
import type { Query } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { useResource } from "../lib/use-resource.ts";
import { Dialog, saveAndClose } from "../ui/dialog.tsx";
import { type Filters, toApiQuery } from "../ui/filters.tsx";
import { Loaded } from "../ui/states.tsx";

const formatDeliveryCount = (count: number): string => formatCount(count, "delivery", "deliveries");

function retryFailed(body: Query): Promise<RetryFailedResult> {
  return postJson(["deliveries", "retry-failed"], body);
}

function describeBounds({ since, until }: Query): string {
  const start = since ? ` from ${formatDateTime(String(since))}` : "";
  // `until` is exclusive, so the last included second is displayed.
  const end = until ? ` until ${formatDateTime(new Date(Date.parse(String(until)) - 1).toJSON())}` : "";
  return start + end || " at any time";
}

/** Counts with a dry run, and then retries only the deliveries of the range that the dry run covered. */
export function RetryFailedDialog({ filters }: { filters: Filters }): VNode {
  const { allTenants } = useScope();
  const [query] = useState(() => ({ ...toApiQuery(filters), status: undefined }));
  const preview = useResource(null, () => retryFailed({ ...query, dryRun: true }));
  const retryCount = preview.value ? preview.value.matched - preview.value.skipped : 0;
  async function retryPreviewed(): Promise<string> {
    const { retried } = await retryFailed({ ...query, until: preview.value?.until });
    return `${formatDeliveryCount(retried)} queued`;
  }
  const label = preview.value ? `Retry ${formatDeliveryCount(retryCount)}` : "Retry";
  return (
    <Dialog
      title="Retry failed deliveries"
      submit={{ label, disabled: retryCount === 0, run: () => saveAndClose(retryPreviewed) }}
      closeLabel="Go back"
    >
      <Loaded resource={preview}>
        {({ matched, skipped }) => (
          <>
            <p>
              <strong>{formatCount(matched, "failed delivery", "failed deliveries")}</strong> created
              {describeBounds(query)} {matched === 1 ? "matches" : "match"} the filters, on all pages
              {allTenants && " and for all tenants"}.
            </p>
            {skipped > 0 && (
              <p class="muted">
                {formatDeliveryCount(skipped)} will be skipped: the event has since been delivered or queued again, its
                content is no longer kept, or its endpoint was deleted.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
