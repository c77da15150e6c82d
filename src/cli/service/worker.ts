import type { Hooklane } from "../../api/hooklane.ts";
import { readKeyListVariable } from "../setup/environment.ts";
import { runService, type ServiceFlags } from "./lifecycle.ts";
import { type Address, type RunningServer, startServer } from "./server.ts";

export interface WorkerCommandFlags extends ServiceFlags {
  port?: number;
}

const PROBE_PATHS = /^\/(healthz|readyz|metrics)(\?|$)/;

export function runWorker({ port, ...flags }: WorkerCommandFlags): Promise<void> {
  return runService(flags, {
    keys: "decrypt",
    runsWorker: true,
    listen: async ({ hooks }) => (port === undefined ? undefined : serveProbes(hooks, { host: flags.host, port })),
    logStartup: ({ location, config }, log, server) =>
      log.info({ url: server?.url, database: location?.label, config }, "Working"),
  });
}

/** Serves only the handler's telemetry routes. */
async function serveProbes(hooks: Hooklane, address: Address): Promise<RunningServer> {
  const { createHandler } = await import("../../http/index.ts");
  const metricsKey = readKeyListVariable("HOOKLANE_METRICS_KEY");
  const handler = createHandler(hooks, {
    metricsKey,
    portal: false,
    authorize: ({ url }) => !metricsKey && new URL(url).pathname === "/metrics" && { role: "operator", readOnly: true },
  });
  return startServer(address, (request, response) => {
    if (PROBE_PATHS.test(request.url ?? "")) void handler.node(request, response);
    else response.writeHead(404).end("A worker serves only /healthz, /readyz and /metrics.\n");
  });
}
