import { FetchHttpClient, PlaintextSecretVault, WebhookSigner } from "hooklane/nestjs";
import { expect, onTestFinished, vi } from "vitest";
import { describeInNestApp, InvoicePaidEvent } from "./app.ts";

describeInNestApp((test) => {
  test("redaction changes what is stored and sent", async ({ boot, receiver }) => {
    const sanitizePayload = vi.fn(({ phone: _, ...rest }) => rest);
    const sanitizeResponseBody = vi.fn((body) => (body === "hide" ? null : body.toUpperCase()));
    const app = await boot({ redaction: { sanitizePayload, sanitizeResponseBody } });
    receiver.replyWith({ status: 500, body: "hide" }, { status: 200, body: "fine" });
    const endpoint = await app.subscribe({ tenantId: "a" });
    const eventId = await app.webhooks.sendToTenant("a", new InvoicePaidEvent({ phone: "555", n: 1 }));
    await app.drainAfter("1m");
    const body = '{"type":"invoice.paid","data":{"n":1}}';
    expect([receiver.requests[0].body, (await app.hooks.events.get(eventId)).body]).toEqual([body, body]);
    const [{ id }] = await app.deliveries.getDeliveryLogs(endpoint.id);
    expect(await app.deliveries.getDeliveryAttempts(id)).toMatchObject([
      { responseBody: null },
      { responseBody: "FINE" },
    ]);
    expect(sanitizePayload.mock.calls[0][1]).toEqual({ eventType: "invoice.paid", tenantId: "a" });
    expect(sanitizeResponseBody.mock.calls[0][1]).toMatchObject({ deliveryId: id, eventId, statusCode: 500 });
  });

  test("sanitizePayload receives the payload itself, and returning nothing keeps it", async ({ boot }) => {
    const sanitizePayload = (payload) => {
      payload.paidAt = payload.paidAt.getUTCFullYear();
      payload.cents = String(payload.cents);
    };
    const app = await boot({ redaction: { sanitizePayload } });
    const createPayload = () => ({ paidAt: new Date(0), cents: 5n });
    const moduleEventId = await app.webhooks.send(new InvoicePaidEvent(createPayload()));
    const engineEvent = await app.hooks.send({ type: InvoicePaidEvent.eventType, data: createPayload() });
    for (const id of [moduleEventId, engineEvent.id]) {
      expect((await app.hooks.events.get(id)).body).toBe('{"type":"invoice.paid","data":{"paidAt":1970,"cents":"5"}}');
    }
  });

  test("a vault encrypts the secret, and a custom client gets the signed request", async ({
    boot,
    database,
    receiver,
  }) => {
    const post = vi.fn(async () => ({ success: true, statusCode: 202, latencyMs: 1 }));
    const secretVault = {
      encrypt: async (plaintext) => Buffer.from(plaintext).toString("hex"),
      decrypt: async (ciphertext) => Buffer.from(ciphertext, "hex").toString(),
    };
    const app = await boot({ secretVault, httpClient: { post } });
    const { id, url, secret } = await app.subscribe();
    const eventId = await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    const [[target, headers, body]] = post.mock.calls;
    expect([target, receiver.requests]).toEqual([url, []]);
    expect(headers).toMatchObject(
      new WebhookSigner().sign(eventId, Number(headers["webhook-timestamp"]), body, secret),
    );
    expect(await app.deliveries.getDeliveryLogs(id)).toMatchObject([{ status: "SENT", responseStatus: 202 }]);
    expect(JSON.stringify(await database.query("select settings from hooklane.revisions"))).not.toContain(secret);
  });

  test("production needs a key, unless the plaintext vault is passed", async ({ boot }) => {
    vi.stubEnv("NODE_ENV", "production");
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(boot()).rejects.toMatchObject({ code: "ENCRYPTION_KEY_MISSING" });
    expect(await (await boot({ secretVault: new PlaintextSecretVault() })).subscribe()).toMatchObject({ active: true });
  });

  test("the default client can be named, and follows the module's network settings", async ({ boot, receiver }) => {
    const app = await boot({ httpClient: new FetchHttpClient() });
    await app.subscribe();
    await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    expect(receiver.requests).toHaveLength(1);
  });

  test("an extended client is used, and applies its own address guard", async ({ boot, receiver }) => {
    class TaggingHttpClient extends FetchHttpClient {
      post(url, headers, body, timeoutMs) {
        return super.post(url, { ...headers, "X-Tag": "1" }, body, timeoutMs);
      }
    }
    const [permissive, strict] = [new TaggingHttpClient({ allowPrivate: true }), new TaggingHttpClient()];
    onTestFinished(() => Promise.all([permissive.close(), strict.close()]));
    const app = await boot({ httpClient: permissive });
    receiver.replyWith({ status: 429, body: "later", headers: { "retry-after": "1800" } });
    const { id } = await app.subscribe();
    await app.webhooks.send(new InvoicePaidEvent());
    await app.drainAfter("10m");
    expect(await app.deliveries.getDeliveryLogs(id)).toMatchObject([{ responseStatus: 429, responseBody: "later" }]);
    expect(await strict.post(receiver.url, {}, "{}", 5_000)).toMatchObject({
      success: false,
      error: expect.stringContaining("loopback"),
    });
    expect(receiver.requests).toMatchObject([{ headers: { "x-tag": "1" } }]);
  });
});
