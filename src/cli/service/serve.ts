import { getErrorMessage } from "../../api/errors.ts";
import { createHandler, type HandlerOptions } from "../../http/index.ts";
import { getContext } from "../../runtime/context.ts";
import { getDefaultLocation, getServedLocation } from "../setup/database.ts";
import { readKeyListVariable } from "../setup/environment.ts";
import type { Instance } from "../setup/instance.ts";
import { ensureOperatorKeys, type OperatorKeys } from "../setup/operator-key.ts";
import { runService, type ServiceFlags } from "./lifecycle.ts";
import type { Log } from "./log.ts";
import { type RunningServer, startServer } from "./server.ts";

export interface ServeFlags extends ServiceFlags {
  port: number;
  publicUrl?: string;
  worker: boolean;
  portal: boolean;
  svixApi?: boolean;
  portalName?: string;
  portalColor?: string;
  frameAncestor?: string[];
}

export async function serve(flags: ServeFlags): Promise<void> {
  let operator: OperatorKeys;
  let baseUrl: string;

  async function listen(instance: Instance, log: Log): Promise<RunningServer> {
    const { hooks, http, dataDirectory, config = "" } = instance;
    await getContext(hooks).db.requireCurrentSchema();
    operator = http?.operatorKey
      ? { keys: [http.operatorKey].flat(), source: config }
      : await ensureOperatorKeys(dataDirectory);
    const publicUrl = flags.publicUrl ?? http?.publicUrl;
    const handler = createHandler(hooks, {
      metricsKey: readKeyListVariable("HOOKLANE_METRICS_KEY"),
      tokenSecret: readKeyListVariable("HOOKLANE_TOKEN_SECRET"),
      ...http,
      portal: getPortalOptions(flags, http?.portal),
      svixApi: flags.svixApi ?? http?.svixApi,
      operatorKey: operator.keys,
      publicUrl,
    });
    const server = await startServer(flags, handler.node);
    if (!server.isLoopback) log.warn("Other machines can connect, over plain HTTP. Put a TLS proxy in front.");
    baseUrl = (publicUrl ?? server.url + (http?.basePath ?? "")).replace(/\/$/, "");
    saveServeState(instance, baseUrl, log);
    return server;
  }

  function logStartup({ location, config, http }: Instance, log: Log, server: RunningServer | undefined): void {
    log.info({ url: server?.url, database: location?.label, config, operatorKeyIn: operator.source }, "Serving");
    if (getPortalOptions(flags, http?.portal))
      log.info(`The portal is at ${baseUrl}/portal. "hooklane portal" prints a link that signs you in.`);
  }

  await runService(flags, { keys: "generate", runsWorker: flags.worker, listen, logStartup });
}

function getPortalOptions(flags: ServeFlags, configured: HandlerOptions["portal"] = {}): HandlerOptions["portal"] {
  if (!flags.portal || !configured) return false;
  return {
    ...configured,
    name: flags.portalName ?? configured.name,
    color: flags.portalColor ?? configured.color,
    frameAncestors: flags.frameAncestor ?? configured.frameAncestors,
  };
}

function saveServeState({ dataDirectory, location, config }: Instance, url: string, log: Log): void {
  try {
    const previousLabel = getServedLocation(dataDirectory)?.label;
    if (previousLabel && location && previousLabel !== location.label) {
      log.warn(
        `The database is ${location.label} now. Events in ${previousLabel} remain there, and this process does not deliver them.`,
      );
    }
    const database = location?.source === getDefaultLocation(dataDirectory).source ? undefined : location?.source;
    dataDirectory.saveServeState({ url, database, schema: location?.schema, shards: location?.shards, config });
  } catch (error) {
    // A data directory that is mounted as a secret volume is read-only, which must not prevent serving.
    log.warn(
      `The other commands will need --database: it cannot be saved in ${dataDirectory.path} (${getErrorMessage(error)})`,
    );
  }
}
