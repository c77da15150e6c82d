import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { getJson } from "../api/request.ts";
import type { Attempt, DeliveryWithBody, Page } from "../api/types.ts";
import { formatCurlCommand } from "../lib/curl.ts";
import { formatLatency } from "../lib/format.ts";
import { usePages } from "../lib/use-pages.ts";
import { Code } from "../ui/code.tsx";
import { Icon } from "../ui/icon.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge } from "../ui/surfaces.tsx";
import { Pager } from "../ui/table.tsx";
import { DateTime } from "../ui/time.tsx";
import { describeOutcome } from "./status.tsx";

const PAGE_SIZE = 100;

export function ResponseBody({ attempt }: { attempt: Attempt }): VNode {
  const { responseStatus, responseBody, responseTruncated, error } = attempt;
  if (responseStatus === null && error) return <Code label="Error" text={error} />;
  if (responseBody === null) return <p class="hint">The response had no body, or it is not kept.</p>;
  return (
    <Code
      label="Response body"
      text={responseBody}
      note={responseTruncated && "Only the start of this response was kept."}
    />
  );
}

function HeaderList({ label, headers }: { label: string; headers: Attempt["requestHeaders"] }): VNode | null {
  if (!headers) return null;
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return <Code label={label} text={lines.join("\n")} />;
}

/** Headers are stored only for failed attempts and tests. */
export function AttemptHeaders({ attempt: { requestHeaders, responseHeaders } }: { attempt: Attempt }): VNode | null {
  if (!requestHeaders && !responseHeaders) return null;
  return (
    <details class="disclosure">
      <summary>Headers</summary>
      <div class="stack tight">
        <HeaderList label="Request headers" headers={requestHeaders} />
        <HeaderList label="Response headers" headers={responseHeaders} />
      </div>
    </details>
  );
}

/** The command is built only while it is expanded, because it contains a copy of the body. */
function CurlCommand({ attempt: { url, requestHeaders }, body }: { attempt: Attempt; body: string }): VNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details class="disclosure" onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>Repeat with curl</summary>
      {isOpen && (
        <Code
          label="curl command"
          text={formatCurlCommand(url, requestHeaders ?? { "content-type": "application/json" }, body)}
          note="Replace the redacted values with your own. Your server may reject the signature once its timestamp is a few minutes old."
        />
      )}
    </details>
  );
}

/** The history has a batch's id only in the request headers, which are stored for failed attempts. */
function findBatchId({ requestHeaders }: Attempt): string | undefined {
  return Object.entries(requestHeaders ?? {}).find(
    ([name, value]) => name.endsWith("-id") && value.startsWith("batch_"),
  )?.[1];
}

interface AttemptDetailsProps {
  attempt: Attempt;
  body: string | null;
  isOpen: boolean;
  /** The endpoint's address, if it is a queue. */
  queueUrl: string | undefined;
}

function AttemptDetails({ attempt, body, isOpen, queueUrl }: AttemptDetailsProps): VNode {
  const isHttp = attempt.url !== queueUrl && attempt.url.startsWith("http");
  const batchId = findBatchId(attempt);
  // The signature of a batch covers all of its events, so `body` alone cannot repeat the request.
  const isRepeatable = attempt.failureKind !== null && isHttp && batchId === undefined;
  return (
    <details class="attempt" open={isOpen}>
      <summary>
        <Icon name="forward" />
        <strong>Attempt {attempt.number}</strong>
        <Badge tone={attempt.failureKind ? "error" : "success"}>{describeOutcome(attempt, isHttp)}</Badge>
        <span class="muted grow">{formatLatency(attempt.latencyMs)}</span>
        <span class="muted">
          <DateTime at={attempt.startedAt} />
        </span>
      </summary>
      <div class="card-body stack tight">
        <code class="muted">
          {isHttp ? "POST" : "Published to"} {attempt.url}
          {attempt.resolvedIp && ` (${attempt.resolvedIp})`}
        </code>
        {batchId && (
          <p class="muted">
            Sent in the batch <code>{batchId}</code>
          </p>
        )}
        <ResponseBody attempt={attempt} />
        <AttemptHeaders attempt={attempt} />
        {isRepeatable && body !== null && <CurlCommand attempt={attempt} body={body} />}
      </div>
    </details>
  );
}

/** An attempt is recorded when it ends, so an empty list does not prove that no request has started. */
function NoAttempts({ status }: Pick<DeliveryWithBody, "status">): VNode {
  return (
    <Empty icon="send" tone="neutral" title="No attempt recorded">
      {status === "cancelled" && "Cancelling does not stop a request that has already started. "}
      {(status === "cancelled" || status === "pending") && "A request appears here when it ends."}
    </Empty>
  );
}

/** Lists each page newest first, with its newest attempt expanded. */
export function Attempts({
  delivery: { id, status, body, lastAttempt },
  queueUrl,
}: { delivery: DeliveryWithBody } & Pick<AttemptDetailsProps, "queueUrl">): VNode {
  const loadPage = (cursor: string | undefined): Promise<Page<Attempt>> =>
    getJson(["deliveries", id, "attempts"], { cursor, limit: PAGE_SIZE });
  const pages = usePages([id, lastAttempt?.number], loadPage);
  return (
    <>
      <Loaded resource={pages}>
        {({ items }) =>
          items.length === 0 ? (
            <NoAttempts status={status} />
          ) : (
            <ol>
              {items.toReversed().map((attempt, index) => (
                <li key={attempt.number}>
                  <AttemptDetails attempt={attempt} body={body} isOpen={index === 0} queueUrl={queueUrl} />
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
      <Pager label="attempts" pages={pages} />
    </>
  );
}
