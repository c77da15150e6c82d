import { randomBytes, randomUUID } from "node:crypto";
import { WebhookSigner, WebhookUrlValidationError } from "hooklane/nestjs";
import { expect } from "vitest";
import { describeInNestApp, InvoicePaidEvent } from "./app.ts";

describeInNestApp((test) => {
  test("a record has the documented fields, and only creation shows the secret", async ({ app, receiver }) => {
    const { secret, ...record } = await app.subscribe({
      description: "ERP",
      metadata: { plan: 2 },
      tenantId: undefined,
    });
    expect(record).toEqual({
      id: expect.any(String),
      url: `${receiver.url}/`,
      events: ["*"],
      active: true,
      description: "ERP",
      metadata: { plan: 2 },
      tenantId: null,
      consecutiveFailures: 0,
      disabledAt: null,
      disabledReason: null,
      previousSecretExpiresAt: null,
      createdAt: expect.any(Date),
      updatedAt: expect.any(Date),
    });
    expect(secret).toMatch(/^[A-Za-z0-9+/]{43}=$/);
    expect(await app.endpoints.getEndpoint(record.id)).toEqual(record);
    expect(await app.endpoints.listEndpoints()).toEqual([record]);
  });

  test('"auto" or an empty string generates a secret, and a supplied one needs 16 bytes', async ({ app }) => {
    const suppliedSecret = randomBytes(16).toString("base64");
    expect((await app.subscribe({ secret: "auto" })).secret).toHaveLength(44);
    expect((await app.subscribe({ secret: "" })).secret).toHaveLength(44);
    expect((await app.subscribe({ secret: suppliedSecret })).secret).toBe(suppliedSecret);
    for (const secret of ["AUTO", randomBytes(15).toString("base64")]) {
      await expect(app.subscribe({ secret })).rejects.toMatchObject({ code: "INVALID_SECRET" });
    }
  });

  test("a request's body cannot set more than the documented fields, and needs events", async ({ app }) => {
    const { id } = await app.subscribe({ tenantId: "a", concurrency: 999 });
    await app.endpoints.updateEndpoint(id, { tenantId: "b", rateLimit: 1 });
    expect(await app.hooks.endpoints.get(id)).toMatchObject({ tenantId: "a", concurrency: null, rateLimit: null });
    await expect(app.subscribe({ events: undefined })).rejects.toThrow(/events: must be a list/);
  });

  test("the list is newest first, covers all tenants or one, and rejects an undefined tenant", async ({ app }) => {
    const ids = [(await app.subscribe({ tenantId: "a" })).id, (await app.subscribe({ tenantId: "b" })).id];
    expect((await app.endpoints.listEndpoints()).map(({ id }) => id)).toEqual(ids.toReversed());
    expect((await app.endpoints.listEndpoints("b")).map(({ id }) => id)).toEqual([ids[1]]);
    await expect(app.endpoints.listEndpoints(undefined)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });

  test("an unknown id returns null or false", async ({ app: { endpoints } }) => {
    for (const id of [randomUUID(), "nonsense"]) {
      expect(await endpoints.getEndpoint(id)).toBeNull();
      expect(await endpoints.updateEndpoint(id, { active: false })).toBeNull();
      expect(await endpoints.rotateSecret(id)).toBeNull();
      expect(await endpoints.sendTestEvent(id)).toBeNull();
      expect(await endpoints.deleteEndpoint(id)).toBe(false);
    }
  });

  test("an inactive endpoint holds its queued deliveries until it is active again", async ({ app, receiver }) => {
    const { id } = await app.subscribe();
    const queued = await app.webhooks.send(new InvoicePaidEvent());
    expect(await app.endpoints.updateEndpoint(id, { active: false, description: "off" })).toMatchObject({
      active: false,
      description: "off",
      disabledAt: expect.any(Date),
    });
    await app.webhooks.send(new InvoicePaidEvent());
    await app.drainAfter("2h");
    expect(receiver.ids()).toEqual([]);
    const changes = { active: true, url: `${receiver.url}/new`, events: ["invoice.*"], metadata: { a: 1 } };
    expect(await app.endpoints.updateEndpoint(id, changes)).toMatchObject({ ...changes, disabledAt: null });
    await app.hooks.drain();
    expect(receiver.requests).toMatchObject([{ id: queued, path: "/new" }]);
  });

  test("active: true resumes an endpoint that was paused through the engine", async ({ app }) => {
    const { id } = await app.subscribe();
    await app.hooks.endpoints.pause(id, { reason: "moving" });
    expect(await app.endpoints.getEndpoint(id)).toMatchObject({ active: false, disabledReason: "moving" });
    expect(await app.endpoints.updateEndpoint(id, { active: true })).toMatchObject({ active: true });
  });

  test("both secrets sign until the overlap ends", async ({ app, receiver, clock }) => {
    const { id, secret } = await app.subscribe();
    const previousSecretExpiresAt = new Date(Date.now() + 3_600_000);
    const rotated = await app.endpoints.rotateSecret(id, { previousSecretExpiresAt });
    expect(rotated).toMatchObject({ previousSecretExpiresAt, secret: expect.stringMatching(/^[^_]{44}$/) });
    for (const wait of ["0s", "2h"]) {
      await clock.advance(wait);
      await app.webhooks.send(new InvoicePaidEvent());
      await app.hooks.drain();
    }
    const checkSignatures = (key: string) =>
      receiver.requests.map(({ id, headers, body }) =>
        new WebhookSigner().verify(id, Number(headers["webhook-timestamp"]), body, key, headers["webhook-signature"]),
      );
    expect([checkSignatures(secret), checkSignatures(rotated.secret)]).toEqual([
      [true, false],
      [true, true],
    ]);
    await expect(app.endpoints.rotateSecret(id, { previousSecretExpiresAt: new Date(0) })).rejects.toThrow(
      /is in the past/,
    );
  });

  test("a test event gets one attempt, whatever the state and subscription", async ({ app, receiver }) => {
    receiver.replyWith(500);
    const { id } = await app.subscribe({ events: ["user.created"] });
    await app.endpoints.updateEndpoint(id, { active: false });
    const eventId = await app.endpoints.sendTestEvent(id);
    await app.drainAfter("1h");
    expect(receiver.requests).toMatchObject([{ id: eventId, body: '{"type":"webhook.test","data":{"test":true}}' }]);
    expect(await app.deliveries.getDeliveryLogs(id)).toMatchObject([{ status: "FAILED", maxAttempts: 1 }]);
  });

  test("deleting keeps the history", async ({ app }) => {
    const { id } = await app.subscribe();
    await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    expect(await app.endpoints.deleteEndpoint(id)).toBe(true);
    expect(await app.endpoints.listEndpoints()).toEqual([]);
    expect(await app.deliveries.getDeliveryLogs(id)).toMatchObject([{ status: "SENT" }]);
  });

  test("by default a rejected URL is a structured error, on creation and on update", async ({
    app,
    boot,
    receiver,
  }) => {
    const { id } = await app.subscribe();
    const { endpoints } = await boot({ allowPrivateUrls: undefined });
    const url = `${receiver.url}/elsewhere`;
    const created = await endpoints.createEndpoint({ url, events: ["*"] }).catch((error) => error);
    expect(created).toBeInstanceOf(WebhookUrlValidationError);
    expect(created).toMatchObject({
      name: "WebhookUrlValidationError",
      reason: "loopback",
      url,
      resolvedIp: "127.0.0.1",
    });
    await expect(endpoints.updateEndpoint(id, { url })).rejects.toMatchObject({ reason: "loopback" });
    await expect(endpoints.updateEndpoint(id, { url: "nonsense" })).rejects.toMatchObject({ reason: "parse" });
  });

  test("a URL error names the module's option", async ({ app, boot, receiver: { url } }) => {
    const { id } = await app.subscribe();
    const strict = await boot({ allowPrivateUrls: undefined });
    await expect(strict.subscribe()).rejects.toThrow(/with the module's option allowPrivateUrls\.$/);
    await expect(strict.endpoints.updateEndpoint(id, { url: `${url}/new` })).rejects.toThrow(/allowPrivateUrls/);
    const httpsOnly = await boot({ engine: { network: { allowHttp: false } } });
    await expect(httpsOnly.subscribe()).rejects.toThrow(/set the module's option engine\.network\.allowHttp\.$/);
  });
});
