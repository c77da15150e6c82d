import { randomUUID } from "node:crypto";
import { SVIX_ENDPOINT_SETTINGS } from "../../src/domain/svix.ts";
import { runConcurrently } from "../harness/parallel.ts";
import type { OrderEvent, Sender, Setup } from "./contender.ts";
import { open as openLibrary } from "./hooklane.ts";
import { launchService } from "./http.ts";

/** Sends the request of Svix's client library: a random `Idempotency-Key`, and `with_content=false`. */
export async function open(setup: Setup): Promise<Sender> {
  const { hooks, addEndpoints } = await openLibrary(setup);
  const { post, start } = await launchService(setup);

  async function send({ tenantId, type, data }: OrderEvent): Promise<string> {
    const path = `/api/v1/app/${tenantId}/msg?with_content=false`;
    return (await post(path, { eventType: type, payload: data }, `auto_${randomUUID()}`)).id;
  }

  return {
    async addEndpoints(targets, settings) {
      for (const id of new Set(targets.map(({ tenantId }) => tenantId))) await hooks.tenants.upsert({ id });
      return addEndpoints(targets, { ...SVIX_ENDPOINT_SETTINGS, ...settings });
    },
    send,
    sendMany: (events) => runConcurrently(32, events.length, (index) => send(events[index] as OrderEvent)),
    start,
  };
}
