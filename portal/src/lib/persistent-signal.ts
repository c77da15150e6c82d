import { effect, type Signal, signal } from "@preact/signals";

/** A signal backed by Web Storage. If the browser denies storage, as it may in an iframe, the value lasts until a reload. */
export function createPersistentSignal(area: "localStorage" | "sessionStorage", name: string): Signal<string | null> {
  const key = `hooklane:${name}:${location.pathname.replace(/\/$/, "")}`;
  const state = signal(tryStorage(() => window[area].getItem(key)));
  effect(() => {
    const text = state.value;
    tryStorage(() => (text === null ? window[area].removeItem(key) : window[area].setItem(key, text)));
  });
  return state;
}

function tryStorage<Result>(access: () => Result): Result | null {
  try {
    return access();
  } catch {
    return null;
  }
}
