import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatNumber } from "../lib/format.ts";
import { indentJson } from "../lib/json-text.ts";
import { Button } from "./button.tsx";
import { CopyButton } from "./copy.tsx";

/** Rendering a body of several megabytes would block the main thread. */
const MAX_CHARACTERS = 50_000;

/** Displays JSON indented and other text unchanged. The copy button always copies the exact `text`. */
export function Code({ label, text, note }: { label: string; text: string; note?: string | false }): VNode {
  const [raw, setRaw] = useState(false);
  const isTruncated = text.length > MAX_CHARACTERS;
  const indented = useMemo(
    () =>
      (isTruncated ? null : indentJson(text))?.map(({ kind, text }, index) =>
        kind === "plain" ? (
          text
        ) : (
          <span key={index} class={`json-${kind}`}>
            {text}
          </span>
        ),
      ),
    [text],
  );
  return (
    <figure class="code" aria-label={label}>
      <figcaption>
        <span class="grow">{label}</span>
        {indented && (
          <Button variant="quiet" onClick={() => setRaw(!raw)}>
            {raw ? "Formatted" : "Raw"}
          </Button>
        )}
        <CopyButton text={text} noun={label.toLowerCase()} />
      </figcaption>
      <pre>{indented && !raw ? indented : text.slice(0, MAX_CHARACTERS)}</pre>
      {isTruncated && (
        <p class="hint">These are the first {formatNumber(MAX_CHARACTERS)} characters. Copy it to get them all.</p>
      )}
      {note && <p class="hint">{note}</p>}
    </figure>
  );
}
