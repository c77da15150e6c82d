import type { VNode } from "preact";
import { productName } from "../lib/theme.ts";
import { Icon } from "../ui/icon.tsx";

export function Brand(): VNode {
  return (
    <div class="brand">
      <span class="brand-mark" aria-hidden="true">
        {[...productName][0]?.toUpperCase() ?? <Icon name="lane" />}
      </span>
      <strong class="truncate">{productName || "Webhooks"}</strong>
      {productName && <span class="muted wide-only">Webhooks</span>}
    </div>
  );
}
