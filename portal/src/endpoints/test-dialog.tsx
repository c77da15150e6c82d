import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { getJson, postJson } from "../api/request.ts";
import type { Delivery, Endpoint, Page } from "../api/types.ts";
import { useCatalogue } from "../catalogue/use-catalogue.ts";
import { AttemptHeaders, ResponseBody } from "../deliveries/attempts.tsx";
import { describeOutcome } from "../deliveries/status.tsx";
import { formatLatency } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { useResource } from "../lib/use-resource.ts";
import { Code } from "../ui/code.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { SelectField } from "../ui/fields.tsx";
import { Notice } from "../ui/surfaces.tsx";

const DEFAULT_TEST_TYPE = "webhook.test";
const POLL_INTERVAL_MS = 700;

function TestResult({ eventId }: { eventId: string }): VNode {
  const { getHref } = useScope();
  const { value, error } = useResource(
    eventId,
    () => getJson<Page<Delivery>>(["deliveries"], { eventId }),
    POLL_INTERVAL_MS,
  );
  const delivery = value?.items[0];
  if (!delivery || delivery.status === "pending") {
    return <Notice tone="neutral">{error?.message ?? "Sent. Waiting for your endpoint to respond…"}</Notice>;
  }
  const { id, status, lastAttempt: attempt } = delivery;
  const delivered = status === "delivered";
  return (
    <>
      <Notice
        tone={delivered ? "success" : "error"}
        title={delivered ? "The test was delivered" : "The test was not delivered"}
        action={
          <a class="button" href={getHref(["deliveries", id])}>
            View delivery
          </a>
        }
      >
        {attempt && `${describeOutcome(attempt)} after ${formatLatency(attempt.latencyMs)}`}
      </Notice>
      {attempt && <ResponseBody attempt={attempt} />}
      {attempt && <AttemptHeaders attempt={attempt} />}
    </>
  );
}

export function TestDialog({ endpoint }: { endpoint: Endpoint }): VNode {
  const catalogue = useCatalogue().value ?? [];
  const [type, setType] = useState(DEFAULT_TEST_TYPE);
  const [eventId, setEventId] = useState<string>();
  const types = [...new Set([DEFAULT_TEST_TYPE, ...catalogue.map((entry) => entry.type)])];
  const example = catalogue.find((entry) => entry.type === type)?.example ?? null;
  async function sendTest(): Promise<void> {
    setEventId((await postJson<{ eventId: string }>(["endpoints", endpoint.id, "test"], { type })).eventId);
  }
  return (
    <Dialog
      title="Send a test event"
      submit={{ label: eventId ? "Send again" : "Send", run: sendTest }}
      closeLabel={eventId && "Done"}
    >
      <SelectField
        label="Event type"
        hint="It is signed like a real event, goes only to this endpoint, and is not retried."
        options={types.map((name) => [name, name])}
        value={type}
        onChange={setType}
      />
      <div class="stack tight" role="status">
        {eventId && <TestResult eventId={eventId} />}
      </div>
      {example !== null && <Code label="Example data" text={JSON.stringify(example)} />}
    </Dialog>
  );
}
