import { UrlValidationError } from "hooklane";
import { expect } from "vitest";
import { EVENT, getLatestDelivery, sendAndDrain } from "../../crypto/support.ts";
import { collectNotices, onEachDatabase } from "../../support/fixtures.ts";
import { authority, issueCertificate } from "./certificates.ts";
import { createLookup, createSystemError, loopbackLookup, startHttpServer, startProxy } from "./servers.ts";

const tls = await issueCertificate("receiver.test");
const network = { allowPrivate: ["127.0.0.1"], ca: authority.cert, lookup: loopbackLookup };

onEachDatabase((test) => {
  test("HTTPS with a custom CA and a client certificate", async ({ open, clock }) => {
    const server = await startHttpServer(undefined, { ...tls, ca: authority.cert, requestCert: true });
    const hooks = await open({ network });
    const { id } = await hooks.endpoints.create({ url: `https://receiver.test:${server.port}` });
    await sendAndDrain(hooks);
    expect(await getLatestDelivery(hooks)).toMatchObject({
      status: "pending",
      lastAttempt: { failureKind: "dispatch_error" },
    });

    await hooks.endpoints.update(id, { clientCertificate: await issueCertificate("sender") });
    await clock.advance("1m");
    await hooks.drain();
    expect(await getLatestDelivery(hooks)).toMatchObject({ status: "delivered" });
    expect(server.requests).toMatchObject([{ client: "sender" }]);
  });

  test.for(["drop", 407] as const)(
    "a proxy error (%s) neither opens the breaker nor counts as an attempt",
    async (behavior, { open, clock }) => {
      const server = await startHttpServer(undefined, tls);
      const proxy = await startProxy(server.port);
      const hooks = await open({ network: { ...network, proxy: proxy.url }, breaker: { failures: 2 } });
      const errors = collectNotices(hooks, "worker.error");
      const { id } = await hooks.endpoints.create({ url: server.url });
      await hooks.send(EVENT);

      proxy.control.behavior = behavior;
      for (let round = 0; round < 4; round++) {
        await hooks.drain();
        await clock.advance("1m");
      }
      expect(proxy.connectRequests.length).toBeGreaterThanOrEqual(4);
      expect(await getLatestDelivery(hooks)).toMatchObject({ status: "pending", attempts: 0 });
      expect((await hooks.endpoints.get(id)).breaker).toMatchObject({ state: "closed", failures: 0 });
      expect(String(errors.emitted[0].error)).toContain("The proxy");

      proxy.control.behavior = "tunnel";
      await hooks.drain();
      expect(await getLatestDelivery(hooks)).toMatchObject({ status: "delivered", attempts: 1 });
    },
  );

  test("a proxy's denial of one target counts against that endpoint", async ({ open }) => {
    const server = await startHttpServer(undefined, tls);
    const proxy = await startProxy(server.port);
    Object.assign(proxy.control, { behavior: 407, headerLines: "X-Smokescreen-Error: denied\r\n" });
    const hooks = await open({ network: { ...network, proxy: proxy.url } });
    const errors = collectNotices(hooks, "worker.error");
    const { id } = await hooks.endpoints.create({ url: server.url });
    await sendAndDrain(hooks);
    expect(await getLatestDelivery(hooks)).toMatchObject({
      attempts: 1,
      lastAttempt: { error: expect.stringContaining("denied") },
    });
    expect((await hooks.endpoints.get(id)).breaker.failures).toBe(1);
    expect(errors.emitted).toEqual([]);
  });

  test("successStatuses makes a redirect count as delivered, without following it", async ({ hooks, receiver }) => {
    const { id, successStatuses } = await hooks.endpoints.create({ url: receiver.url, successStatuses: [302] });
    receiver.replyWith({ status: 302, headers: { location: "/result" } });
    await sendAndDrain(hooks);
    expect(successStatuses).toEqual([302]);
    expect(await getLatestDelivery(hooks)).toMatchObject({
      status: "delivered",
      lastAttempt: { responseStatus: 302, failureKind: null, error: null },
    });
    expect(receiver.requests).toHaveLength(1);

    expect((await hooks.endpoints.update(id, { successStatuses: null })).successStatuses).toEqual([]);
    await sendAndDrain(hooks);
    expect(await getLatestDelivery(hooks)).toMatchObject({ status: "pending", attempts: 1 });
    await expect(hooks.endpoints.update(id, { successStatuses: [30] })).rejects.toThrow("successStatuses");
  });

  test("with snapshot, a queued delivery is classified by the current successStatuses", async ({ open, receiver }) => {
    const hooks = await open({ snapshot: true });
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(409);
    await hooks.send(EVENT);
    await hooks.endpoints.update(id, { successStatuses: [409] });
    await hooks.drain();
    expect(await getLatestDelivery(hooks)).toMatchObject({ status: "delivered" });
  });

  test("the address guard rejects at registration, at update and at connection", async ({ open }) => {
    const server = await startHttpServer(undefined, tls);
    const resolvableNames = new Set(["refused.test"]);
    const lookup = createLookup((name) =>
      resolvableNames.has(name) ? ["127.0.0.1"] : Promise.reject(createSystemError("ENOTFOUND")),
    );
    const hooks = await open({ network: { ca: authority.cert, lookup } });
    const rejection = { reason: "loopback", resolvedIp: "127.0.0.1" };
    const url = `https://receiver.test:${server.port}/`;

    await expect(hooks.endpoints.create({ url: server.url })).rejects.toBeInstanceOf(UrlValidationError);
    const { id } = await hooks.endpoints.create({ url });
    await expect(hooks.endpoints.update(id, { url: url.replace("receiver", "refused") })).rejects.toMatchObject(
      rejection,
    );
    expect((await hooks.endpoints.list()).items).toMatchObject([{ url }]);

    resolvableNames.add("receiver.test");
    await sendAndDrain(hooks);
    expect(await getLatestDelivery(hooks)).toMatchObject({
      status: "pending",
      lastAttempt: { failureKind: "url_validation", validationReason: "loopback", resolvedIp: "127.0.0.1" },
    });
    expect((await hooks.endpoints.verify(id)).error).toContain("loopback");
    expect(server.getConnectionCount()).toBe(0);
  });

  test("a binary response is recorded", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith({ status: 200, body: Buffer.from([0x00, 0xff, 0x1f, 0x8b]) });
    await sendAndDrain(hooks);
    expect(await getLatestDelivery(hooks)).toMatchObject({
      status: "delivered",
      lastAttempt: { responseBody: "\ufffd".repeat(4) },
    });
  });
});
