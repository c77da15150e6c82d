import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { isNotFound } from "../api/api-error.ts";

export interface Resource<Value> {
  /** `undefined` until the first response. It is kept when a refresh fails, unless the resource no longer exists. */
  value: Value | undefined;
  error: Error | undefined;
}

export const LIVE_INTERVAL_MS = 2_000;
export const SLOW_INTERVAL_MS = 15_000;

const refreshCount = signal(0);

/** Reloads every mounted resource. */
export function refreshAll(): void {
  refreshCount.value++;
}

/** Polling pauses while the keyboard focus is in a table, so that its rows do not move. */
function isPollingPaused(): boolean {
  return document.hidden || document.querySelector("tbody :focus-visible") !== null;
}

/** Calls `load` when `key` changes, after each action, and every `intervalMs` while the tab is visible. */
export function useResource<Value>(key: unknown, load: () => Promise<Value>, intervalMs = 0): Resource<Value> {
  const cacheKey = JSON.stringify(key);
  const [state, setState] = useState<Resource<Value> & { cacheKey: string }>();
  const latestLoad = useRef(load);
  latestLoad.current = load;

  useEffect(() => {
    let generation = 0;
    let timer: number | undefined;
    const scheduleReload = (): void => {
      if (intervalMs === 0) return;
      timer = window.setTimeout(() => (isPollingPaused() ? scheduleReload() : void reload()), intervalMs);
    };
    const cancelPendingLoad = (): number => {
      clearTimeout(timer);
      return ++generation;
    };
    const reload = async (): Promise<void> => {
      const loadGeneration = cancelPendingLoad();
      const result = await latestLoad.current().then(
        (value) => ({ value, error: undefined }),
        (error: Error) => (isNotFound(error) ? { value: undefined, error } : { error }),
      );
      if (loadGeneration !== generation) return;
      setState((previous) => ({
        value: previous?.cacheKey === cacheKey ? previous.value : undefined,
        ...result,
        cacheKey,
      }));
      scheduleReload();
    };
    // `subscribe` also calls its listener immediately.
    const unsubscribe = refreshCount.subscribe(() => void reload());
    return () => {
      cancelPendingLoad();
      unsubscribe();
    };
  }, [cacheKey, intervalMs]);

  return state?.cacheKey === cacheKey ? state : { value: undefined, error: undefined };
}
