import { WebhookEvent } from "hooklane/nestjs";
import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { describeInNestApp, InvoicePaidEvent } from "./app.ts";

describeInNestApp((test) => {
  test("an event arrives as type and data, signed, under the returned id", async ({ app, receiver }) => {
    const { secret } = await app.subscribe();
    const id = await app.webhooks.send(new InvoicePaidEvent({ z: 1, a: "é" }), { correlationId: "trace-7" });
    await app.hooks.drain();
    const [{ body, headers }] = receiver.requests;
    expect(receiver.ids()).toEqual([id]);
    expect(body).toBe('{"type":"invoice.paid","data":{"z":1,"a":"é"}}');
    expect(new Webhook(secret).verify(body, headers)).toBeTruthy();
    expect(JSON.stringify(headers)).not.toContain("trace-7");
    expect(await app.hooks.events.get(id)).toMatchObject({ correlationId: "trace-7", idempotencyKey: null });
  });

  test("envelope: false sends the payload alone", async ({ app, receiver }) => {
    await app.subscribe();
    await app.webhooks.send(new InvoicePaidEvent({ z: 1 }), { envelope: false });
    await app.hooks.drain();
    expect(receiver.requests[0].body).toBe('{"z":1}');
  });

  test("DTOs set order, batches and header prefixes, and send takes a time and a key", async ({ app, receiver }) => {
    const { id } = await app.subscribe({ ordered: "key", headerPrefixes: ["svix"] });
    await app.endpoints.updateEndpoint(id, { batch: { maxEvents: 5 } });
    expect(await app.hooks.endpoints.get(id)).toMatchObject({ ordered: "key", batch: { maxEvents: 5 } });
    const deliverAt = new Date(Date.now() + 3_600_000);
    const scheduledId = await app.webhooks.send(new InvoicePaidEvent(), { deliverAt, orderingKey: "a" });
    const ids = [
      await app.webhooks.send(new InvoicePaidEvent(), { orderingKey: "a" }),
      await app.webhooks.send(new InvoicePaidEvent()),
    ];
    await app.hooks.drain();
    expect(receiver.requests).toMatchObject([{ headers: { "svix-id": expect.stringMatching(/^batch_/) } }]);
    expect(receiver.eventIds()).toEqual(ids);
    expect(await app.hooks.events.get(scheduledId)).toMatchObject({ deliverAt, orderingKey: "a" });
    await expect(app.endpoints.updateEndpoint(id, { ordered: "yes" })).rejects.toMatchObject({
      issues: [{ path: "ordered" }],
    });
  });

  test("each send method reaches only the endpoints that it targets", async ({ app, receiver }) => {
    const a = await app.subscribe({ tenantId: "a" }, "/a");
    const b = await app.subscribe({ tenantId: "b", events: ["invoice.paid"] }, "/b");
    const other = await app.subscribe({ tenantId: "a", events: ["user.created"] }, "/other");
    const inactiveEndpoint = await app.subscribe({ tenantId: "a" }, "/off");
    await app.subscribe({}, "/none");
    await app.endpoints.updateEndpoint(inactiveEndpoint.id, { active: false });
    const listed = [a.id, b.id, other.id, inactiveEndpoint.id];
    const ids = [
      await app.webhooks.send(new InvoicePaidEvent()),
      await app.webhooks.sendToTenant("a", new InvoicePaidEvent()),
      await app.webhooks.sendToEndpoints(listed, new InvoicePaidEvent()),
      await app.webhooks.sendToEndpoints(listed, new InvoicePaidEvent(), { correlationId: "c" }),
      await app.webhooks.sendToEndpoints(listed, new InvoicePaidEvent(), "b", { correlationId: "c" }),
      await app.webhooks.sendToEndpoints([], new InvoicePaidEvent()),
    ];
    await app.hooks.drain();
    const getPaths = (id: string) =>
      receiver.requests.flatMap((request) => (request.id === id ? request.path : [])).sort();
    expect(ids.map(getPaths)).toEqual([["/a", "/b", "/none"], ["/a"], ["/a", "/b"], ["/a", "/b"], ["/b"], []]);
    expect((await app.hooks.events.list({ correlationId: "c" })).items).toHaveLength(2);
    expect(await app.hooks.events.get(ids[5])).not.toBeNull();
  });

  test("a missing tenant or list is an error, never a send to more endpoints", async ({ app: { webhooks, hooks } }) => {
    for (const send of [
      () => webhooks.sendToTenant(undefined, new InvoicePaidEvent()),
      () => webhooks.sendToTenant("", new InvoicePaidEvent()),
      () => webhooks.sendToTenant(null, new InvoicePaidEvent()),
      () => webhooks.sendToEndpoints(undefined, new InvoicePaidEvent()),
      () => webhooks.sendToEndpoints([], new InvoicePaidEvent(), ""),
      () => webhooks.sendToEndpoints([], new InvoicePaidEvent(), undefined, {}),
      () => webhooks.send(new InvoicePaidEvent(), { tenantId: "a" }),
      () => webhooks.send(new InvoicePaidEvent(), { transaction: {} }),
      () => webhooks.send({ type: "invoice.paid" }),
    ]) {
      await expect(send()).rejects.toMatchObject({ code: "INVALID_INPUT" });
    }
    expect((await hooks.events.list()).items).toEqual([]);
  });

  test("a class without eventType is rejected by name", async ({ app }) => {
    class Nameless extends WebhookEvent {}
    await expect(app.webhooks.send(new Nameless())).rejects.toThrow(/Nameless.*static readonly eventType/);
  });

  test("a repeated key returns the first id and changes nothing", async ({ app, receiver }) => {
    class Voided extends InvoicePaidEvent {
      static readonly eventType = "invoice.voided";
    }
    await app.subscribe({ tenantId: "a" });
    const key = { idempotencyKey: "k" };
    const id = await app.webhooks.sendToTenant("a", new InvoicePaidEvent({ n: 1 }), { ...key, correlationId: "first" });
    expect(
      await app.webhooks.sendToEndpoints([], new InvoicePaidEvent({ n: 2 }), "a", { ...key, correlationId: "2" }),
    ).toBe(id);
    await app.hooks.drain();
    expect(receiver.requests.map(({ body }) => JSON.parse(body).data)).toEqual([{ n: 1 }]);
    expect(await app.hooks.events.get(id)).toMatchObject({ correlationId: "first" });
    expect(await app.webhooks.sendToTenant("b", new InvoicePaidEvent(), key)).not.toBe(id);
    expect(await app.webhooks.sendToTenant("a", new Voided(), key)).not.toBe(id);
  });

  test("an empty idempotency key or correlation id counts as absent", async ({ app }) => {
    const send = () => app.webhooks.send(new InvoicePaidEvent(), { idempotencyKey: "", correlationId: "" });
    const [firstId, secondId] = [await send(), await send()];
    expect(secondId).not.toBe(firstId);
    expect(await app.hooks.events.get(firstId)).toMatchObject({ idempotencyKey: null, correlationId: null });
  });

  test("an endpoint and an event follow the caller's transaction", async ({ app, database, receiver }) => {
    const ids = [];
    for (const end of ["rollback", "commit"] as const) {
      const { tx, [end]: finish } = await database.begin();
      await app.endpoints.createEndpoint({ url: receiver.url, events: ["*"] }, { tx });
      ids.push(await app.webhooks.send(new InvoicePaidEvent(), { tx }));
      await finish();
    }
    await app.hooks.drain();
    expect(receiver.ids()).toEqual([ids[1]]);
    expect(await app.hooks.events.get(ids[0])).toBeNull();
  });

  test("a later endpoint gets an earlier event only by replay", async ({ app, receiver }) => {
    const id = await app.webhooks.send(new InvoicePaidEvent());
    await app.subscribe();
    await app.hooks.drain();
    expect(receiver.ids()).toEqual([]);
    await app.deliveries.replayEvent(id);
    await app.hooks.drain();
    expect(receiver.ids()).toEqual([id]);
  });
});
