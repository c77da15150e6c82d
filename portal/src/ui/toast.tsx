import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Icon } from "./icon.tsx";

const VISIBLE_MS = { success: 4_000, error: 10_000 };

const currentToast = signal<{ text: string; tone: "success" | "error" } | null>(null);

export function showToast(text: string, tone: "success" | "error" = "success"): void {
  currentToast.value = { text, tone };
}

function hideToast(): void {
  currentToast.value = null;
}

/** Shows the message that `action` returns, or its error. */
export async function runWithToast(action: () => Promise<string | undefined>): Promise<void> {
  try {
    const message = await action();
    if (message) showToast(message);
  } catch (error) {
    showToast((error as Error).message, "error");
  }
}

export function Toasts(): VNode {
  const toast = currentToast.value;
  // `useEffect` would clear the previous timer a frame later, and it could hide the new toast during that frame.
  useLayoutEffect(() => {
    if (!toast) return;
    const timer = setTimeout(hideToast, VISIBLE_MS[toast.tone]);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div class="toasts" role="status">
      {toast && (
        <p class="toast" key={toast.text} data-tone={toast.tone}>
          <Icon name={toast.tone === "success" ? "done" : "alert"} />
          {toast.text}
        </p>
      )}
    </div>
  );
}
