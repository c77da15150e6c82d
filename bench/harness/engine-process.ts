import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Hooklane } from "hooklane";
import { exposeMethods } from "../../test/support/remote.ts";
import type { Setup } from "../contenders/contender.ts";
import { open } from "../contenders/hooklane.ts";
import { startProfile } from "./profiling.ts";

let hooks: Hooklane;
let stopProfile: () => Promise<void>;

const api = {
  async open(setup: Setup): Promise<void> {
    ({ hooks } = await open(setup));
  },
  start: (): Promise<void> => hooks.start(),
  /** Serves the HTTP API, and returns its origin. */
  async serve(operatorKey: string): Promise<string> {
    const { createHandler } = await import("hooklane/http");
    const server = createServer(
      { keepAliveTimeout: 60_000 },
      createHandler(hooks, { operatorKey, svixApi: true }).node,
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  },
  async startProfile(file: string): Promise<void> {
    stopProfile = await startProfile(file);
  },
  stopProfile: (): Promise<void> => stopProfile(),
};

export type EngineApi = typeof api;

exposeMethods(api);
