import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { createCounts, getDateHoursAgo, onEachImportTarget } from "./source-database.ts";

onEachImportTarget((test) => {
  test("a pending delivery is sent with its id, body shape and every digit", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    const { id, secret } = await source.insertEndpoint({ tenant_id: "acme" });
    const data = String.raw`{"n":9007199254740993,"s":"a, \"b\": é 😀 \\","t":[0.10000000000000000001,{"u":"\u001f "}]}`;
    const { eventId } = await source.enqueueEvent(id, { tenant_id: "acme", payload: data }, { status: "SENDING" });
    await source.insertAttempt((await source.enqueueEvent(id, { tenant_id: "acme" })).id, 200);
    expect(await runImport()).toEqual({
      dryRun: false,
      complete: true,
      endpoints: createCounts({ added: 1 }),
      events: createCounts({ added: 2 }),
      deliveries: createCounts({ added: 2 }),
      attempts: 1,
      pending: 1,
      problems: [],
    });
    await hooks.drain();
    expect(receiver.requests).toMatchObject([{ id: eventId, body: `{"type":"a.b","data":${data}}` }]);
    expect(new Webhook(secret).verify(receiver.requests[0].body, receiver.requests[0].headers)).toBeTruthy();
  });

  test("a body has the bytes that the source would send", async ({ source, runImport, hooks }) => {
    const payload = JSON.stringify({ 10: 1, a: 1e21, b: 1.5e-7, c: 12.5, dd: 1e300 });
    const { id } = await source.insertEvent({ payload });
    await runImport();
    expect((await hooks.events.get(id)).body).toBe(`{"type":"a.b","data":${payload}}`);
  });

  test("a second run applies the response purges since the first", async ({ source, runImport, hooks, receiver }) => {
    const { id: endpointId } = await source.insertEndpoint();
    const [{ id }, attemptedByBoth] = [await source.enqueueEvent(endpointId), await source.enqueueEvent(endpointId)];
    await source.insertAttempt(id, 500);
    await source.insertAttempt(id, 200);
    await runImport();
    receiver.replyWith({ status: 500, body: "own reply" });
    await hooks.drain();
    await source.insertAttempt(attemptedByBoth.id, 500);
    const getResponses = async () =>
      [(await hooks.deliveries.get(id)).lastAttempt, ...(await hooks.deliveries.attempts(id))].map(
        ({ responseBody }) => responseBody,
      );

    await source.query("update webhook_delivery_attempts set response_body = null");
    const expectedReport = { deliveries: createCounts({ updated: 1, unchanged: 1 }) };
    expect(await runImport({ dryRun: true })).toMatchObject(expectedReport);
    expect(await getResponses()).toEqual(["reply 2", "reply 1", "reply 2"]);
    expect(await runImport()).toMatchObject(expectedReport);
    expect(await getResponses()).toEqual(["reply 2", null, null]);
    expect(await runImport()).toMatchObject({ deliveries: createCounts({ unchanged: 2 }) });

    await source.query("update webhook_deliveries set response_body = null");
    await runImport();
    expect(await getResponses()).toEqual([null, null, null]);
    expect(await hooks.deliveries.attempts(attemptedByBoth.id)).toMatchObject([{ responseBody: "own reply" }]);
  });

  test("a scheduled retry keeps its time, attempt count and attempt limit", async ({
    source,
    runImport,
    hooks,
    receiver,
    clock,
  }) => {
    receiver.replyWith(500);
    const { id } = await source.enqueueEvent(
      (await source.insertEndpoint()).id,
      {},
      { next_attempt_at: getDateHoursAgo(-1), max_attempts: 2 },
    );
    await source.insertAttempt(id, 503);
    await runImport();
    await hooks.drain();
    expect(await hooks.deliveries.get(id)).toMatchObject({
      status: "pending",
      attempts: 1,
      nextAttemptAt: getDateHoursAgo(-1),
    });
    await clock.advance("61m");
    await hooks.drain();
    expect(await hooks.deliveries.get(id)).toMatchObject({ id, status: "failed", attempts: 2, maxAttempts: 2 });
  });

  test("finished deliveries keep their results, and count in stats", async ({ source, runImport, hooks, receiver }) => {
    const endpoint = await source.insertEndpoint();
    const sent = await source.enqueueEvent(
      endpoint.id,
      { correlation_id: "c" },
      { endpoint_url_snapshot: `${receiver.url}/was` },
    );
    await source.insertAttempt(sent.id, 500);
    await source.insertAttempt(sent.id, 200);
    const failed = await source.insertDelivery(sent.eventId, endpoint.id);
    await source.insertAttempt(failed.id, 400, "FAILED");
    await source.query(
      "update webhook_delivery_attempts set response_body = 'a' || chr(31) where response_status = 500",
    );
    await runImport();

    expect(await hooks.events.get(sent.eventId)).toMatchObject({
      createdAt: getDateHoursAgo(3),
      correlationId: "c",
      broadcast: true,
    });
    expect(await hooks.deliveries.get(sent.id)).toMatchObject({
      status: "delivered",
      attempts: 2,
      completedAt: getDateHoursAgo(2),
    });
    expect(await hooks.deliveries.attempts(sent.id)).toMatchObject([
      {
        number: 1,
        failureKind: "http_error",
        responseStatus: 500,
        responseBody: "a\ufffd",
        url: `${receiver.url}/was`,
      },
      { number: 2, failureKind: null, responseBody: "reply 2", latencyMs: 40 },
    ]);
    expect(await hooks.endpoints.stats(endpoint.id)).toMatchObject({
      attempts: 3,
      delivered: 1,
      failed: 1,
      maxLatencyMs: 40,
    });
    expect(await hooks.deliveries.retry(failed.id)).toBe(true);
    await hooks.drain();
    expect(await hooks.deliveries.get(failed.id)).toMatchObject({ status: "delivered", attempts: 2 });
  });

  test("payloads and responses purged in the source stay purged", async ({ source, runImport, hooks }) => {
    const { id: endpointId } = await source.insertEndpoint();
    const [first, second] = [await source.enqueueEvent(endpointId), await source.enqueueEvent(endpointId)];
    const purged = await source.enqueueEvent(endpointId, { payload_purged_at: getDateHoursAgo(1) });
    for (const { id } of [first, second]) await source.insertAttempt(id, 200);
    await source.update("deliveries", first.id, { response_body: null });
    await source.query(`update webhook_delivery_attempts set response_body = null where delivery_id = '${second.id}'`);
    expect(await runImport()).toMatchObject({ pending: 0 });
    const getResponses = async ({ id }) => [
      (await hooks.deliveries.get(id)).lastAttempt,
      ...(await hooks.deliveries.attempts(id)),
    ];
    expect(await getResponses(first)).toMatchObject([{ responseBody: null }, { responseBody: "reply 1" }]);
    expect(await getResponses(second)).toMatchObject([{ responseBody: "reply 1" }, { responseBody: null }]);
    expect(await hooks.events.get(purged.eventId)).toMatchObject({ body: null, purgedAt: getDateHoursAgo(1) });
    expect(await hooks.deliveries.get(purged.id)).toMatchObject({ status: "cancelled" });
  });

  test("Hooklane's retention reaches imported rows, although its checkpoint is past their time", async ({
    source,
    runImport,
    hooks,
  }) => {
    const periods = { bodies: "1m", attemptResponses: "1m" };
    await hooks.purge(periods);
    await source.insertAttempt((await source.enqueueEvent((await source.insertEndpoint()).id)).id, 200);
    await runImport();
    expect(await hooks.purge(periods)).toMatchObject({ eventsPurged: 1, attemptsPurged: 1 });
  });

  test("recover does not count an event as missing if the source never queued it for the endpoint", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    const [targeted, untargeted] = [await source.insertEndpoint(), await source.insertEndpoint({ tenant_id: "other" })];
    const laterEndpoint = await source.insertEndpoint({ created_at: getDateHoursAgo(1) });
    const native = await hooks.endpoints.create({ url: receiver.url });
    const { id, eventId } = await source.enqueueEvent(targeted.id);
    await source.insertAttempt(id, 200);
    await runImport();
    for (const endpoint of [targeted, untargeted, laterEndpoint, native]) {
      expect(await hooks.endpoints.recover(endpoint.id, { since: getDateHoursAgo(24) })).toMatchObject({ missing: 0 });
    }
    const codes = Object.fromEntries(
      (await hooks.events.explain(eventId)).items.map(({ endpointId, code }) => [endpointId, code]),
    );
    expect(codes).toEqual({
      [targeted.id]: "delivered",
      [untargeted.id]: "not_targeted",
      [laterEndpoint.id]: "created_later",
      [native.id]: "created_later",
    });
    expect(await hooks.events.replay(eventId, { endpointIds: [laterEndpoint.id] })).toMatchObject({
      deliveriesCreated: 1,
    });
  });

  test("a failed delivery is recovered", async ({ source, runImport, hooks, receiver }) => {
    const endpoint = await source.insertEndpoint();
    const { id, eventId } = await source.enqueueEvent(endpoint.id);
    await source.insertAttempt(id, 400, "FAILED");
    await runImport();
    expect(await hooks.endpoints.recover(endpoint.id, { since: getDateHoursAgo(24) })).toMatchObject({
      missing: 1,
      queued: 1,
    });
    await hooks.drain();
    expect(receiver.ids()).toEqual([eventId]);
  });

  test("idempotency keys still deduplicate, and one that Hooklane has used loses no event", async ({
    source,
    runImport,
    hooks,
  }) => {
    const event = { type: "a.b", data: 1 };
    const nativeEvent = await hooks.send({ ...event, tenantId: "a", idempotencyKey: "taken" });
    const conflictingEvent = await source.insertEvent({ tenant_id: "a", idempotency_key: "taken" });
    const tenantEvent = await source.insertEvent({ tenant_id: "a", idempotency_key: "k" });
    const broadcastEvent = await source.insertEvent({ idempotency_key: "k" });
    await runImport();
    expect(await hooks.send({ ...event, tenantId: "a", idempotencyKey: "k" })).toEqual({
      id: tenantEvent.id,
      reused: true,
    });
    expect(await hooks.broadcast({ ...event, idempotencyKey: "k" })).toEqual({ id: broadcastEvent.id, reused: true });
    expect(await hooks.send({ ...event, tenantId: "a", idempotencyKey: "taken" })).toMatchObject({
      id: nativeEvent.id,
    });
    expect(await hooks.events.get(conflictingEvent.id)).toMatchObject({ idempotencyKey: null });
  });

  test("an event with an unusable name is reported, and the rest are imported", async ({ source, runImport }) => {
    const { id } = await source.insertEndpoint();
    const { eventId } = await source.enqueueEvent(id, { event_type: "a\x1fb" });
    await source.enqueueEvent(id);
    const expectedCounts = createCounts({ added: 1, skipped: 1 });
    expect(await runImport()).toMatchObject({
      complete: false,
      events: expectedCounts,
      deliveries: expectedCounts,
      problems: [{ eventId }],
    });
  });

  test("tables from before version 0.9 are read, in any schema", async ({ source, runImport, hooks }) => {
    const { id } = await source.enqueueEvent((await source.insertEndpoint()).id);
    await source.insertAttempt(id, 500);
    await source.insertAttempt(id, 200);
    await source.query(`drop table webhook_delivery_attempts; create schema "Shop";
      alter table webhook_endpoints drop previous_secret, drop previous_secret_expires_at;
      alter table webhook_events drop idempotency_key, drop correlation_id, drop payload_purged_at;
      alter table webhook_deliveries drop endpoint_url_snapshot;
      ${["endpoints", "events", "deliveries"].map((name) => `alter table webhook_${name} set schema "Shop"`).join(";")}`);
    await expect(runImport()).rejects.toThrow(/no table webhook_endpoints on the search path/);
    await runImport({ schema: "Shop" });
    expect(await hooks.deliveries.get(id)).toMatchObject({
      status: "delivered",
      attempts: 2,
      lastAttempt: { responseBody: "reply 2" },
    });
  });
});
