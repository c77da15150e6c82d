import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { formatDateTime, formatRelative } from "../lib/format.ts";

const tickCount = signal(0);
setInterval(() => tickCount.value++, 5_000);

export function RelativeTime({ at }: { at: string }): VNode {
  // Reading the signal renders this component again on each tick.
  void tickCount.value;
  return (
    <time dateTime={at} title={formatDateTime(at)}>
      {formatRelative(at, Date.now())}
    </time>
  );
}

export function DateTime({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={at}>
      {formatDateTime(at)}
    </time>
  );
}
