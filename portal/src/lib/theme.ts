import { effect } from "@preact/signals";
import { createPersistentSignal } from "./persistent-signal.ts";

const root = document.documentElement;

export const productName = root.dataset.name ?? "";

/** `null` selects the system's color scheme. */
export const theme = createPersistentSignal("localStorage", "theme");

export function applyTheme(): void {
  if (root.dataset.color) root.style.setProperty("--brand", root.dataset.color);
  effect(() => root.setAttribute("data-theme", theme.value ?? "system"));
}

export function toggleTheme(): void {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const nextTheme = (theme.value ?? systemTheme) === "dark" ? "light" : "dark";
  theme.value = nextTheme === systemTheme ? null : nextTheme;
}
