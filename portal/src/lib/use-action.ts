import { useState } from "preact/hooks";
import { isCoolingDown, tryStartCooldown } from "./repeat-guard.ts";
import { refreshAll } from "./use-resource.ts";

export interface Action {
  isRunning: boolean;
  /** True while the cooldown of any action makes `run` do nothing. */
  isBlocked: boolean;
  error: Error | undefined;
  run(action: () => unknown): Promise<void>;
}

/** Runs one mutation at a time, stores its error, and then reloads the page's resources. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, "isRunning" | "error">>({ isRunning: false, error: undefined });
  return {
    ...state,
    isBlocked: isCoolingDown.value,
    async run(action) {
      if (state.isRunning || !tryStartCooldown()) return;
      setState({ isRunning: true, error: undefined });
      try {
        await action();
        setState({ isRunning: false, error: undefined });
      } catch (error) {
        setState({ isRunning: false, error: error as Error });
      }
      refreshAll();
    },
  };
}
