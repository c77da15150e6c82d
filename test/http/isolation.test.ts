import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { assignToFirstShard } from "../support/shards.ts";
import { startApiWithEndpoint } from "./support.ts";

// Another tenant's id in a path is tried on every route in access.test.ts. Here it comes in a query or a body.
onEachDatabase((test) => {
  test("no filter, cursor or list of endpoints exposes another tenant's data", async ({ database }) => {
    // Another shard would reject the cursors below, since it has its own key.
    await assignToFirstShard(database, ["acme", "globex"]);
    const { hooks, acme, createTenantClient, receiver, endpoint, deliver } = await startApiWithEndpoint(
      {},
      { store: database.store() },
    );
    const globex = await createTenantClient("globex");
    const globexEndpoint = await hooks.endpoints.create({ tenantId: "globex", url: receiver.url });
    const eventFields = { type: "order.paid", correlationId: "checkout-1", idempotencyKey: "order-1" };
    receiver.replyWith(400);
    const { eventId } = await deliver(eventFields);
    await deliver();
    await deliver({ tenantId: "globex" });
    const broadcast = await hooks.broadcast({ type: "notice", data: {} });
    await hooks.drain();
    await hooks.endpoints.pause(endpoint.id);
    await deliver({ type: eventFields.type });
    const listAcmeDeliveries = () => hooks.deliveries.list({ tenantId: "acme" });
    const before = await listAcmeDeliveries();

    const filters = Object.entries({ ...eventFields, endpointId: endpoint.id, eventId });
    const lists = filters.flatMap(([name, value]) => [
      `/v1/deliveries?${name}=${value}`,
      `/v1/deliveries?${name}=${value}&status=failed,pending,delivered`,
      ...(name === "eventId" ? [] : [`/v1/events?${name}=${value}`]),
    ]);
    for (const list of [...lists, `/v1/events/${broadcast.id}/explain?endpointId=${endpoint.id}`]) {
      expect((await acme(`GET ${list}`)).body.items, list).not.toEqual([]);
      expect((await globex(`GET ${list}`)).body.items, list).toEqual([]);
    }

    for (const list of ["/v1/events?", "/v1/deliveries?", "/v1/deliveries?status=failed,pending&"]) {
      const { nextCursor } = (await acme(`GET ${list}limit=1`)).body;
      const { items } = (await globex(`GET ${list}cursor=${nextCursor}`)).body;
      expect(items.map(({ tenantId }) => tenantId)).toContain("globex");
      expect(items.map(({ tenantId }) => tenantId)).not.toContain("acme");
    }

    for (const filter of filters) {
      const { body } = await globex("POST /v1/deliveries/retry-failed", Object.fromEntries([filter]));
      expect(body.matched, filter[0]).toBe(0);
    }
    expect((await globex("POST /v1/deliveries/retry-failed")).body.retried).toBe(2);
    await hooks.endpoints.resume(endpoint.id);
    const replayed = await globex(`POST /v1/events/${broadcast.id}/replay`, {
      endpointIds: [endpoint.id, globexEndpoint.id],
    });
    expect(replayed.body.endpointIds).toEqual([globexEndpoint.id]);
    // Only the resume above may show in the list.
    const items = before.items.map((delivery) => ({ ...delivery, endpointState: "active" }));
    expect(await listAcmeDeliveries()).toEqual({ ...before, items });
    await hooks.close();
  });
});
