import { signal } from "@preact/signals";

/*
 * An action often replaces its own control: Pause becomes Resume, Preview becomes Send, a dialog opens or closes under
 * the pointer. A repeated activation would then trigger a control that the user has not seen.
 */

/** The default double-click interval of desktop systems. */
const COOLDOWN_MS = 500;

/** True for `COOLDOWN_MS` after an action starts. It covers repeated taps and key presses, which have no click count. */
export const isCoolingDown = signal(false);

/** Starts the cooldown, or returns false if it is already running. */
export function tryStartCooldown(): boolean {
  if (isCoolingDown.value) return false;
  isCoolingDown.value = true;
  setTimeout(() => {
    isCoolingDown.value = false;
  }, COOLDOWN_MS);
  return true;
}

function cancelOnControl(event: Event): void {
  // The pagination buttons are not replaced by other controls, so repeated clicks on them are allowed.
  if (!(event.target as Element).closest(":is(button, a):not(.pager *)")) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Ignores the second click of a double click, and the auto-repeat of Enter, on buttons and links. */
export function installRepeatGuard(): void {
  addEventListener("click", (event) => event.detail > 1 && cancelOnControl(event), { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && cancelOnControl(event), {
    capture: true,
  });
}
