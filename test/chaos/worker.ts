import { exposeMethods } from "../support/remote.ts";
import { type EngineOptions, openEngine } from "./engine.ts";

const api = {
  start: (database: string, engineOptions: EngineOptions): Promise<void> => openEngine(database, engineOptions).start(),
};

export type WorkerApi = typeof api;

exposeMethods(api);
