// Loaded before the measurement starts, as it is for the peers. A worker would otherwise load it in start().
import "undici";
import { createHooklane, type Hooklane, type HooklaneOptions } from "hooklane";
import { postgres } from "hooklane/postgres";
import { runConcurrently } from "../harness/parallel.ts";
import { ENCRYPTION_KEY, SIGNING_KEY, type Target } from "../receiver/targets.ts";
import type { Sender, Setup } from "./contender.ts";
import { createApplicationPool, createOrderPublisher } from "./orders.ts";
import { lookupStub } from "./resolver-stub.ts";

export interface HooklaneSender extends Sender {
  hooks: Hooklane;
}

/** Every other option has its default. The address guard stays on, with the receiver's address as its only exception. */
export function getEngineOptions({ ca }: Setup): Omit<HooklaneOptions, "store"> {
  return {
    encryptionKeys: [ENCRYPTION_KEY],
    signingKeys: [SIGNING_KEY],
    network: { allowPrivate: ["127.0.0.1/32"], allowHttp: true, lookup: lookupStub, ...(ca && { ca }) },
  };
}

export function createSender(hooks: Hooklane): HooklaneSender {
  return {
    hooks,
    async addEndpoints(targets, settings) {
      const ids: string[] = [];
      await runConcurrently(32, targets.length, async (index) => {
        ids[index] = (await hooks.endpoints.create({ ...(targets[index] as Target), ...settings })).id;
      });
      return ids;
    },
    send: async (event) => (await hooks.send(event)).id,
    sendMany: (events) => hooks.sendMany(events),
    start: () => hooks.start(),
  };
}

export async function openWithStore(store: HooklaneOptions["store"], setup: Setup): Promise<HooklaneSender> {
  const hooks = createHooklane({ store, ...getEngineOptions(setup) });
  await hooks.migrate();
  return createSender(hooks);
}

export async function open(setup: Setup): Promise<HooklaneSender> {
  const sender = await openWithStore(postgres(setup.databaseUrl), setup);
  const sendWithOrder = createOrderPublisher(createApplicationPool(setup.databaseUrl), (event, tx) =>
    sender.hooks.send(event, { tx }),
  );
  return { ...sender, sendWithOrder };
}
