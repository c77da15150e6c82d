import type { VNode } from "preact";
import type { Explanation, ExplanationCode } from "../api/types.ts";
import { Code } from "../ui/code.tsx";
import { Notice, type Tone } from "../ui/surfaces.tsx";
import { DateTime } from "../ui/time.tsx";

export const EXPLANATION_BADGES: Readonly<Record<ExplanationCode, { label: string; tone: Tone }>> = {
  delivered: { label: "Delivered", tone: "success" },
  failed: { label: "Failed", tone: "error" },
  scheduled: { label: "Scheduled", tone: "info" },
  retry_scheduled: { label: "Retrying", tone: "warn" },
  queued: { label: "Queued", tone: "info" },
  held: { label: "Held", tone: "warn" },
  not_subscribed: { label: "Not subscribed", tone: "neutral" },
  not_targeted: { label: "Not addressed", tone: "neutral" },
  filtered: { label: "Filtered out", tone: "neutral" },
  created_later: { label: "Added later", tone: "neutral" },
  disabled: { label: "Disabled", tone: "error" },
  deleted: { label: "Deleted", tone: "neutral" },
  expired: { label: "Expired", tone: "warn" },
  cancelled: { label: "Cancelled", tone: "neutral" },
  not_routed: { label: "Not queued", tone: "info" },
};

/** Displays the server's message, with its ISO time replaced by the time in the browser's zone. */
export function ExplanationMessage({ explanation: { message, at } }: { explanation: Explanation }): VNode {
  const start = at === null ? -1 : message.lastIndexOf(at);
  if (at === null || start < 0) return <span>{message}</span>;
  return (
    <span>
      {message.slice(0, start).replace(/\bat $/, "on ")}
      <DateTime at={at} />
      {message.slice(start + at.length)}
    </span>
  );
}

export function RequestBody({ body }: { body: string | null }): VNode {
  return body === null ? (
    <Notice tone="neutral">The content of this event is no longer kept.</Notice>
  ) : (
    <Code label="Request body" text={body} />
  );
}
