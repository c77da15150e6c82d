import { duration } from "../../validation/fields.ts";
import { parseOrThrow } from "../../validation/parse.ts";
import type { Instance } from "../setup/instance.ts";
import type { InstanceFlags } from "../setup/options.ts";
import { createStopSignal, waitForAbort } from "../signals.ts";
import { withHooks } from "../with-hooks.ts";
import { createLog, type Log, type LogFlags, logNotices } from "./log.ts";
import type { RunningServer } from "./server.ts";

export interface ServiceFlags extends InstanceFlags, LogFlags {
  host: string;
  migrate?: boolean;
  stopTimeout: string;
}

export interface Service {
  keys: "decrypt" | "generate";
  runsWorker: boolean;
  listen(instance: Instance, log: Log): Promise<RunningServer | undefined>;
  logStartup(instance: Instance, log: Log, server: RunningServer | undefined): void;
}

/** The lifecycle of `serve` and `worker`: start, wait for a signal, and finish in-flight requests. */
export async function runService(flags: ServiceFlags, service: Service): Promise<void> {
  const timeout = parseOrThrow(duration(0, 86_400_000), flags.stopTimeout, "INVALID_OPTION", "--stop-timeout");
  const log = createLog(flags);
  await withHooks(
    flags,
    async (hooks, instance) => {
      // Before this point a signal ends the process at once, since it may be waiting for an unavailable database.
      const stop = createStopSignal();
      logNotices(hooks, log);
      const server = await service.listen(instance, log);
      try {
        if (service.runsWorker) await hooks.start();
        service.logStartup(instance, log, server);
        await waitForAbort(stop);
        log.info("Stopping after in-flight requests finish");
      } finally {
        await Promise.all([server?.close(timeout), hooks.stop({ timeout })]);
      }
    },
    { keys: service.keys, schema: flags.migrate ? "migrate" : undefined, logger: log },
  );
  log.info("Stopped");
}
