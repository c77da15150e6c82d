import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Button } from "./button.tsx";

const RESULT_VISIBLE_MS = 2_500;

interface CopyProps {
  text: string;
  noun: string;
  /** Loads the text at the time of the click, for a value that may have changed since `text` was rendered. */
  loadText?: () => Promise<string>;
}

function writeToClipboard({ text, loadText }: Omit<CopyProps, "noun">): Promise<void> {
  if (!loadText) return navigator.clipboard.writeText(text);
  // Safari allows a write only during the click, so the item receives a promise.
  const blob = loadText().then((loaded) => new Blob([loaded], { type: "text/plain" }));
  return navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
}

/** The result is displayed on the button, because an open dialog would cover a toast. */
export function CopyButton({ noun, ...source }: CopyProps): VNode {
  const [result, setResult] = useState<"copied" | "failed">();
  useLayoutEffect(() => {
    const timer = setTimeout(() => setResult(undefined), RESULT_VISIBLE_MS);
    return () => clearTimeout(timer);
  }, [result]);

  async function copyText(): Promise<void> {
    try {
      await writeToClipboard(source);
      setResult("copied");
    } catch {
      setResult("failed");
    }
  }

  return (
    <Button
      variant="quiet"
      icon={result === "copied" ? "check" : "copy"}
      label={result === "copied" ? "Copied" : `Copy ${noun}`}
      onClick={copyText}
    >
      {result === "failed" && <span role="alert">Not copied</span>}
    </Button>
  );
}

export function Copyable({ boxed, ...props }: CopyProps & { boxed?: boolean }): VNode {
  return (
    <span class={boxed ? "copyable boxed" : "copyable"}>
      <code>{props.text}</code>
      <CopyButton {...props} />
    </span>
  );
}
