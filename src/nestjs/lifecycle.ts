import type { DynamicModule, OnApplicationBootstrap, OnApplicationShutdown } from "@nestjs/common";
import { ModulesContainer } from "@nestjs/core";
import { HooklaneError } from "../api/errors.ts";
import type { Hooklane } from "../api/hooklane.ts";
import { createHooklane } from "../hooklane.ts";
import { connectCallbacks } from "./callbacks.ts";
import { toEngineOptions } from "./engine-options.ts";
import type { WebhookModuleOptions } from "./option-types.ts";
import { parseModuleOptions } from "./validate-options.ts";

/** Starts and stops the engine with the Nest application. */
export class EngineLifecycle implements OnApplicationBootstrap, OnApplicationShutdown {
  readonly hooks: Hooklane;
  readonly #options: WebhookModuleOptions;

  private constructor(options: WebhookModuleOptions) {
    this.#options = parseModuleOptions(options);
    this.hooks = createHooklane(toEngineOptions(this.#options));
    // Pass `options`, not the parsed copy, because its callbacks may be methods that use `this`.
    connectCallbacks(this.hooks, options);
  }

  /** Migrates while providers are instantiated, so that every `onModuleInit` finds the tables. */
  static async create(options: WebhookModuleOptions): Promise<EngineLifecycle> {
    const lifecycle = new EngineLifecycle(options);
    if (options.migrate) await lifecycle.#closeOnFailure(lifecycle.hooks.migrate());
    return lifecycle;
  }

  async onApplicationBootstrap(): Promise<void> {
    if (this.#options.polling?.enabled !== false) await this.#closeOnFailure(this.hooks.start());
  }

  stopWorker(): Promise<void> {
    return this.hooks.stop({ timeout: this.#options.stopTimeout });
  }

  /** Closes in the last lifecycle hook, because requests that the server is still handling may publish. */
  onApplicationShutdown(): Promise<void> {
    return this.hooks.close();
  }

  /** Nest calls no shutdown hook for an application that failed to start. */
  async #closeOnFailure(step: Promise<void>): Promise<void> {
    try {
      await step;
    } catch (error) {
      await this.hooks.close();
      if (this.#options.migrate || !(error instanceof HooklaneError) || error.code !== "SCHEMA_OUTDATED") throw error;
      const hint = "To migrate on every start, pass migrate: true to WebhookModule.";
      throw new HooklaneError(error.code, `${error.message} ${hint}`, { cause: error });
    }
  }
}

class NearestHooklaneStopModule {}
class FarthestHooklaneStopModule {}

function createStopModule(module: DynamicModule["module"], distance: number): DynamicModule {
  const createStopHook = (lifecycle: EngineLifecycle, modules: ModulesContainer): object => {
    for (const entry of modules.values()) if (entry.metatype === module) entry.distance = distance;
    return { onModuleDestroy: () => lifecycle.stopWorker() };
  };
  return {
    module,
    providers: [{ provide: "stopHook", useFactory: createStopHook, inject: [EngineLifecycle, ModulesContainer] }],
  };
}

/**
 * The worker must record its last results before any `onModuleDestroy` disconnects the database. Nest destroys modules
 * by their distance from the root: the farthest first in version 10, the nearest first from version 11 on. With a
 * module at each
 * extreme, one of them precedes all of the app's. Nest has no earlier hook, and no documented way to set this order.
 * They must export nothing: in version 12, distance does not count for a module that a global one injects from.
 */
export function createStopModules(): DynamicModule[] {
  return [createStopModule(NearestHooklaneStopModule, -1), createStopModule(FarthestHooklaneStopModule, Infinity)];
}
