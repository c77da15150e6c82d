import { createHooklane, type HooklaneOptions } from "../../src/index.ts";
import { createReceiver } from "../../src/testing/index.ts";

export const SECRET = `whsec_${btoa("the secret of the stored formats")}`;

/** Every later release must open the snapshots with these options. */
export const OPTIONS = {
  encryptionKeys: [btoa("the sealing key of stored format")],
  transforms: { wrap: ({ data }) => ({ wrapped: data }) },
  network: { allowPrivate: true },
} satisfies Partial<HooklaneOptions>;

/** Stores one event in each state. The name of the state is both its type and its idempotency key. */
export async function populateDatabase(store: HooklaneOptions["store"]) {
  const hooks = createHooklane({ ...OPTIONS, store });
  const receiver = await createReceiver();
  const send = (type: string, tenantId: string) =>
    hooks.send({ type, tenantId, idempotencyKey: type, data: { text: "é😀" } });
  const fields = { url: receiver.url, secret: SECRET, headers: { "x-token": "abc" } };
  await hooks.migrate();
  await hooks.endpoints.create({ ...fields, tenantId: "active", transform: "wrap" });
  await hooks.endpoints.pause((await hooks.endpoints.create({ ...fields, tenantId: "paused" })).id);
  for (const [type, status] of Object.entries({ delivered: 200, failed: 400, retrying: 503 })) {
    receiver.replyWith({ status, body: type });
    await send(type, "active");
    await hooks.drain();
  }
  await send("held", "paused");
  await hooks.drain();
  // Stores a delivery id as an app would, so that the test can check that ids stay stable.
  const [failed] = (await hooks.deliveries.list({ status: "failed" })).items;
  await hooks.endpoints.update(failed.endpointId, { metadata: { failedDeliveryId: failed.id } });
  await send("unrouted", "active");
  await Promise.all([hooks.close(), receiver.close()]);
}
