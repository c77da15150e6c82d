import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { ApiError } from "../api/api-error.ts";
import { useScope } from "../lib/scope.ts";
import { useAction } from "../lib/use-action.ts";
import { Button } from "./button.tsx";
import { Notice } from "./surfaces.tsx";
import { showToast } from "./toast.tsx";

const currentDialog = signal<VNode | null>(null);

export function openDialog(dialog: VNode): void {
  currentDialog.value = dialog;
}

export function closeDialog(): void {
  currentDialog.value = null;
}

/**
 * Shows the message that `save` returns as a toast, closes the dialog and returns true. If the user closed the dialog
 * during `save`, it returns false, leaves any newer dialog open, and shows an error as a toast instead of throwing it.
 */
export async function saveAndClose(save: () => Promise<string>): Promise<boolean> {
  const dialog = currentDialog.value;
  try {
    showToast(await save());
  } catch (error) {
    if (currentDialog.value === dialog) throw error;
    showToast((error as Error).message, "error");
  }
  const wasOpen = currentDialog.value === dialog;
  if (wasOpen) closeDialog();
  return wasOpen;
}

/** Rendered outside the page's tree, so that reloading the page's data cannot unmount a form in use. */
export function DialogOutlet(): VNode | null {
  return currentDialog.value;
}

export interface Submit {
  label: string;
  danger?: boolean;
  disabled?: boolean;
  /** An error that it throws is displayed in the dialog. */
  run: () => unknown;
}

interface DialogProps {
  title: string;
  submit?: Submit | undefined;
  closeLabel?: string;
  /** Displayed above the buttons, where scrolling cannot hide them. */
  notices?: ComponentChildren;
  children: ComponentChildren;
}

/** A browser cannot report an invalid field inside a collapsed `details`, and would block the submission silently. */
function expandInvalidField({ target }: Event): void {
  const details = (target as Element).closest("details");
  if (details) details.open = true;
}

export function Dialog({
  title,
  submit,
  closeLabel = submit ? "Cancel" : "Done",
  notices,
  children,
}: DialogProps): VNode {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const action = useAction();
  const { isOperator } = useScope();

  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input, select, textarea, footer button")?.focus();
    return () => {
      // Unlike removal alone, `close()` returns the focus to the element that opened the dialog.
      dialog?.close();
      if (dialog?.contains(document.activeElement)) document.querySelector("h1")?.focus();
    };
  }, []);

  function onSubmit(event: Event): void {
    event.preventDefault();
    if (submit && !submit.disabled) void action.run(submit.run);
  }

  return (
    <dialog ref={element} aria-labelledby={titleId} onCancel={closeDialog}>
      <form onSubmit={onSubmit} onInvalidCapture={expandInvalidField}>
        <header class="dialog-head">
          <h2 id={titleId}>{title}</h2>
          <Button variant="quiet" icon="close" label="Close" onClick={closeDialog} />
        </header>
        <div class="dialog-body stack">{children}</div>
        <footer class="dialog-foot stack tight">
          {notices}
          {action.error && (
            <Notice tone="error" role="alert">
              {(isOperator && action.error instanceof ApiError && action.error.operatorHint) || action.error.message}
            </Notice>
          )}
          <div class="cluster">
            <Button onClick={closeDialog}>{closeLabel}</Button>
            {submit && (
              <Button
                type="submit"
                variant={submit.danger ? "danger" : "primary"}
                busy={action.isRunning}
                disabled={submit.disabled || action.isBlocked}
              >
                {submit.label}
              </Button>
            )}
          </div>
        </footer>
      </form>
    </dialog>
  );
}
