import { expect, test } from "vitest";
import { matchProblem, startApiWithEndpoint } from "./support.ts";

test("deliveries are searched, counted, retried now and cancelled in bulk", async () => {
  const { operator, hooks, receiver, deliver, endpoint } = await startApiWithEndpoint();
  receiver.replyWith(400, 500);
  const [failed, retrying] = [await deliver(), await deliver()];
  for (const query of ["responseStatus=400", "responseStatus=4xx", `search=%20${failed.deliveryId}`]) {
    expect((await operator(`GET /v1/deliveries?${query}`)).body.items).toMatchObject([{ id: failed.deliveryId }]);
  }
  expect((await operator("GET /v1/deliveries/count?limit=1")).body).toEqual({ count: 1, hasMore: true });
  expect((await operator("GET /v1/stats?timeZone=Asia/Kolkata")).body.buckets[0].start).toMatch(/:30:00.000Z$/);

  expect(await operator(`POST /v1/deliveries/${failed.deliveryId}/retry-now`)).toMatchObject(
    matchProblem(409, "CONFLICT"),
  );
  expect((await operator(`POST /v1/deliveries/${retrying.deliveryId}/retry-now`)).status).toBe(200);
  await hooks.drain();
  const attemptsPath = `/v1/deliveries/${retrying.deliveryId}/attempts`;
  const { nextCursor } = (await operator(`GET ${attemptsPath}?limit=1`)).body;
  expect((await operator(`GET ${attemptsPath}?cursor=${nextCursor}`)).body).toMatchObject({
    items: [{ number: 2 }],
    nextCursor: null,
  });

  const cancelPending = (body: object) => operator("POST /v1/deliveries/cancel-pending", body);
  expect(await cancelPending({ endpointId: null })).toMatchObject(matchProblem(400, "INVALID_INPUT"));
  const { until } = (await cancelPending({ endpointId: endpoint.id, dryRun: true })).body;
  expect((await cancelPending({ endpointId: endpoint.id, until })).body).toEqual({ matched: 1, cancelled: 1 });
});

test("Hooklane-Tenant limits the operator to what one tenant sees, and a tenant cannot use it to select another", async () => {
  const { operator, acme, hooks, receiver, deliver } = await startApiWithEndpoint();
  const { eventId: foreignEventId } = await deliver();
  const { id: endpointId } = await hooks.endpoints.create({ tenantId: "é/1", url: receiver.url });
  const broadcast = await hooks.broadcast({ type: "news", data: {} });
  const headers = { "hooklane-tenant": encodeURIComponent("é/1") };

  expect((await operator("GET /v1/events", undefined, headers)).body.items).toMatchObject([{ id: broadcast.id }]);
  expect((await operator(`GET /v1/events/${broadcast.id}/explain`, undefined, headers)).body.items).toMatchObject([
    { endpointId },
  ]);
  expect((await operator(`GET /v1/events/${foreignEventId}`, undefined, headers)).status).toBe(404);
  expect((await operator("GET /v1/health", undefined, headers)).status).toBe(200);
  expect(await acme("GET /v1/events", undefined, headers)).toMatchObject(matchProblem(403, "FORBIDDEN"));
  for (const value of ["", "%zz"]) {
    expect(await operator("GET /v1/events", undefined, { "hooklane-tenant": value })).toMatchObject(
      matchProblem(400, "INVALID_INPUT"),
    );
  }
});

test("maxEndpoints counts endpoints that do not fit in one page", async () => {
  const { acme, hooks, receiver } = await startApiWithEndpoint({ tenants: { maxEndpoints: 80 } });
  const metadata = { notes: "x".repeat(16_000) };
  for (let count = 0; count < 78; count++)
    await hooks.endpoints.create({ tenantId: "acme", url: receiver.url, metadata });
  expect((await acme("GET /v1/endpoints?limit=80")).body.nextCursor).not.toBeNull();
  expect((await acme("POST /v1/endpoints", { url: receiver.url })).status).toBe(201);
  expect(await acme("POST /v1/endpoints", { url: receiver.url })).toMatchObject(matchProblem(409, "CONFLICT"));
});
