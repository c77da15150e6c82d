import { expect, test } from "vitest";
import { startApiWithEndpoint } from "./support.ts";

const event = { type: "t", data: {}, orderingKey: "order-1" };

test("an event is scheduled with an ISO time, and cancelled only by its tenant", async () => {
  const { operator, acme, createTenantClient, hooks } = await startApiWithEndpoint();
  const globex = await createTenantClient("globex");
  const deliverAt = new Date(Date.now() + 3_600_000).toISOString();
  const { id } = (await operator("POST /v1/events", { ...event, tenantId: "acme", deliverAt })).body;
  await hooks.drain();
  expect((await acme(`GET /v1/events/${id}`)).body).toMatchObject({ deliverAt, orderingKey: "order-1" });
  expect((await globex(`POST /v1/events/${id}/cancel`)).status).toBe(404);
  const cancelled = await acme(`POST /v1/events/${id}/cancel`, { reason: "withdrawn" });
  expect(cancelled.body).toEqual({ eventId: id, deliveriesCancelled: 1 });
  await operator(`POST /v1/events/${id}/cancel`);
  expect((await hooks.audit.list({ action: "event.cancelled" })).items).toMatchObject([
    { targetId: id, tenantId: "acme", role: "tenant" },
  ]);
  expect((await acme(`POST /v1/events/${id}/replay`)).status).toBe(409);

  const withoutZone = await operator("POST /v1/events", { ...event, deliverAt: "2027-01-31T09:00:00" });
  expect(withoutZone.body).toMatchObject({ code: "EVENT_VALIDATION", issues: [{ path: "deliverAt" }] });
});

test("a tenant neither sees the ordering key of a broadcast nor cancels it", async () => {
  const { operator, acme } = await startApiWithEndpoint();
  const { id } = (await operator("POST /v1/events/broadcast", event)).body;
  expect((await acme(`GET /v1/events/${id}`)).body).toMatchObject({ id, orderingKey: null });
  expect((await acme(`POST /v1/events/${id}/cancel`)).status).toBe(404);
  expect((await operator(`POST /v1/events/${id}/cancel`)).status).toBe(200);
});
