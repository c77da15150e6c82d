import type { Command } from "commander";
import type { Hooklane } from "../api/hooklane.ts";
import { createAction, type GlobalFlags } from "./flags.ts";
import type { Instance, InstanceRequirements } from "./setup/instance.ts";
import type { InstanceFlags } from "./setup/options.ts";

/** Imports the engine, opens the instance for the duration of `run`, and closes it. */
export async function withHooks<Result>(
  flags: InstanceFlags,
  run: (hooks: Hooklane, instance: Instance) => Promise<Result>,
  requirements?: InstanceRequirements,
): Promise<Result> {
  const { bindCommandActor, openInstance } = await import("./setup/instance.ts");
  const instance = await openInstance(flags, requirements);
  try {
    return await run(bindCommandActor(instance.hooks), instance);
  } finally {
    await instance.hooks.close();
  }
}

/** Creates the action of a command that needs only the Hooklane instance. */
export function createHooksAction<CommandFlags extends GlobalFlags, Args extends unknown[]>(
  run: (hooks: Hooklane, flags: CommandFlags, ...args: Args) => Promise<void>,
  keys?: InstanceRequirements["keys"],
): (this: Command) => Promise<void> {
  return createAction((flags: CommandFlags, ...args: Args) =>
    withHooks(flags, (hooks) => run(hooks, flags, ...args), { keys, verifiesShardCount: true }),
  );
}
