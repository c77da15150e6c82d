import { generateSecret } from "hooklane";
import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";
import {
  expectError,
  expectInvalidField,
  readPages,
  startSvixApi,
  startWithEndpoint,
  verifySvixRequest,
} from "./support.ts";

onEachDatabase((test) => {
  test("applications are tenants, found by id or uid", async ({ hooks }) => {
    const { svix, call } = await startSvixApi(hooks);
    await svix.health.get();
    expect((await call("GET /health/ping")).status).toBe(204);
    expect((await call("HEAD /health")).status).toBe(204);
    const app = await svix.application.create({ name: "Acme", uid: "acme", metadata: { plan: "pro" } });
    expect(app.id).toMatch(/^app_\w{27}$/);
    expect(await hooks.tenants.get(app.id)).toMatchObject({ name: "Acme", externalId: "acme" });
    expect(await svix.application.get("acme")).toEqual(app);
    expect(await svix.application.getOrCreate({ name: "Other", uid: "acme" })).toEqual(app);
    await expectError(svix.application.create({ name: "Other", uid: "acme" }), 409, "conflict");

    expect(await svix.application.patch(app.id, { name: "Acme 2" })).toMatchObject({
      uid: "acme",
      metadata: { plan: "pro" },
    });
    const replaced = await svix.application.upsert("acme", { name: "Acme 3" });
    expect(replaced).toMatchObject({ id: app.id, uid: null });
    expect(replaced.metadata).toEqual({});
    await expectError(svix.application.get("acme"), 404, "not_found");
    const second = await svix.application.upsert("beta", { name: "Beta", uid: "beta" });
    await expectError(svix.application.patch(app.id, { uid: "beta" }), 409, "conflict");

    const listIds = async (order) =>
      (await readPages((iterator) => svix.application.list({ limit: 1, iterator, order }))).flat().map(({ id }) => id);
    expect(await listIds(undefined)).toEqual([app.id, second.id]);
    expect(await listIds("descending")).toEqual([second.id, app.id]);

    await svix.message.create("beta", { eventType: "a", payload: {} });
    await svix.application.delete("beta");
    await expectError(svix.message.create("beta", { eventType: "a", payload: {} }), 404, "not_found");
  });

  test("event types keep their schemas, which do not validate messages", async ({ hooks, receiver }) => {
    const { svix, send } = await startWithEndpoint(hooks, receiver);
    await send({ payload: { lacksTheRequiredId: true } });
    await expectError(svix.eventType.create({ name: "order.created", description: "" }), 409, "event_type_exists");
    const schemas = { 1: { type: "object" }, 2: { type: "object", required: ["id"] } };
    await svix.eventType.upsert("user.created", { description: "A user", schemas, groupName: "users" });
    const patched = await svix.eventType.patch("user.created", { deprecated: true });
    expect(patched).toMatchObject({ description: "A user", deprecated: true, groupName: "users", schemas });
    expect(await svix.eventType.get("user.created")).toEqual(patched);
    expect(await svix.eventType.upsert("user.created", { description: "New" })).toMatchObject({
      deprecated: false,
      schemas: null,
    });

    const listNames = async (options = {}) =>
      (await readPages((iterator) => svix.eventType.list({ ...options, limit: 1, iterator })))
        .flat()
        .map(({ name }) => name);
    await svix.eventType.delete("user.created");
    expect(await listNames()).toEqual(["order.created"]);
    expect(await listNames({ includeArchived: true })).toEqual(["order.created", "user.created"]);
    expect(await svix.eventType.create({ name: "user.created", description: "Again" })).toMatchObject({
      archived: false,
    });
    await svix.eventType.delete("user.created", { expunge: true });
    await expectError(svix.eventType.get("user.created"), 404, "not_found");
    expect((await svix.eventType.list()).data[0].schemas).toBeNull();
    expect((await svix.eventType.list({ withContent: true })).data[0].schemas).toHaveProperty("1.required", ["id"]);
  });

  test("endpoints are created, replaced, patched and deleted", async ({ hooks, receiver }) => {
    const { svix, endpoint, call, send } = await startWithEndpoint(hooks, receiver);
    const { url } = receiver;
    await expectError(svix.endpoint.create("acme", { url, uid: "main" }), 409, "conflict");
    const fields = {
      description: "CRM",
      eventTypes: ["order.created"],
      channels: ["eu"],
      throttleRate: 5,
      metadata: { a: "b" },
    };
    const second = await svix.endpoint.upsert("acme", "crm", { url, uid: "crm", disabled: true, ...fields });
    expect(second).toMatchObject({ uid: "crm", disabled: true, ...fields });
    expect(await svix.endpoint.get("acme", "crm")).toEqual(second);
    expect(await svix.endpoint.patch("acme", second.id, { channels: null })).toMatchObject({
      ...fields,
      channels: null,
      disabled: true,
    });
    const replaced = await svix.endpoint.upsert("acme", "crm", { url });
    expect(replaced).toMatchObject({ id: second.id, uid: null, disabled: false, eventTypes: null, throttleRate: null });

    const pages = await readPages((iterator) => svix.endpoint.list("acme", { limit: 1, iterator }));
    expect(pages.flat().map(({ id }) => id)).toEqual([second.id, endpoint.id]);
    await svix.endpoint.patch("acme", "main", { disabled: true });
    await svix.endpoint.delete("acme", second.id);
    await expectError(svix.endpoint.get("acme", second.id), 404, "not_found");
    await send();
    await hooks.drain();
    expect(receiver.requests).toEqual([]);

    const legacy = await call("POST /app/acme/endpoint/", {
      url,
      filterTypes: ["order.created"],
      rateLimit: 2,
      version: 1,
    });
    expect(legacy).toMatchObject({ status: 201, body: { eventTypes: ["order.created"], throttleRate: 2 } });
  });

  test("secrets rotate with an overlap, and headers are merged", async ({ hooks, receiver }) => {
    const { svix, send } = await startWithEndpoint(hooks, receiver);
    const { key: oldKey } = await svix.endpoint.getSecret("acme", "main");
    const key = generateSecret();
    expect(await svix.endpoint.rotateSecret("acme", "main", { key })).toEqual({ key });
    await svix.endpoint.setHeaders("acme", "main", { headers: { "X-A": "1", "X-B": "2", Authorization: "Bearer s" } });
    await svix.endpoint.patchHeaders("acme", "main", { headers: { "X-C": "3", "x-a": "4" }, deleteHeaders: ["X-B"] });
    expect(await svix.endpoint.getHeaders("acme", "main")).toEqual({
      headers: { "x-a": "4", "x-c": "3" },
      sensitive: ["authorization"],
    });
    await send();
    await hooks.drain();
    for (const secret of [oldKey, key]) expect(verifySvixRequest(secret, receiver.requests[0])).toEqual({ total: 1 });
    expect(receiver.requests[0].headers).toMatchObject({ "x-a": "4", authorization: "Bearer s" });

    await svix.endpoint.rotateSecret("acme", "main", { gracePeriodSeconds: 0 });
    await send();
    await hooks.drain();
    expect(() => verifySvixRequest(key, receiver.requests[1])).toThrow(/signature/);
  });

  test("a field that cannot be honoured is rejected by name", async ({ hooks, receiver }) => {
    const { svix, send, call } = await startWithEndpoint(hooks, receiver);
    const { url } = receiver;
    await expectInvalidField(send({ tags: ["a"] }), "body", "tags");
    await expectInvalidField(send({ payloadRetentionPeriod: 5 }), "body", "payloadRetentionPeriod");
    const transformationsParams = { rawPayload: "<order/>" };
    await expectInvalidField(send({ transformationsParams }), "body", "transformationsParams", "rawPayload");
    await expectInvalidField(send({ payload: [] }), "body", "payload");
    await expectInvalidField(
      send({ application: { name: "a", throttleRate: 1 } }),
      "body",
      "application",
      "throttleRate",
    );
    await expectInvalidField(svix.application.create({ name: "a", throttleRate: 1 }), "body", "throttleRate");
    await expectInvalidField(
      svix.eventType.create({ name: "a", description: "", featureFlags: ["x"] }),
      "body",
      "featureFlags",
    );
    await expectInvalidField(svix.endpoint.create("acme", { url, eventTypes: ["order.creatd"] }), "body", "eventTypes");
    await expectInvalidField(svix.endpoint.create("acme", { url: "ftp://127.0.0.1" }), "body", "url");
    await expectInvalidField(svix.endpoint.create("acme", { url, secret: "short" }), "body", "secret");
    await expectInvalidField(svix.message.list("acme", { tag: "a" }), "query", "tag");
    await expectInvalidField(svix.message.list("acme", { limit: 251 }), "query", "limit");
    for (const iterator of ["-msg_1", "it.wrong"]) {
      await expectInvalidField(svix.message.list("acme", { iterator }), "query", "iterator");
    }
    await expectInvalidField(
      svix.authentication.appPortalAccess("acme", { capabilities: ["ManageEndpoint"] }),
      "body",
      "capabilities",
    );
    expect(await call("POST /app/acme/endpoint/main/replay-missing")).toMatchObject({
      status: 501,
      body: { code: "not_implemented" },
    });
    expect(await call("POST /app/acme/msg", "{")).toMatchObject({ status: 422, body: { detail: [{ loc: ["body"] }] } });
    expect((await hooks.events.list()).items).toEqual([]);
    await send({ tags: null, payloadRetentionPeriod: 90 });
  });

  test("Idempotency-Key repeats a response in every process, for 12 hours", async ({
    hooks,
    open,
    receiver,
    clock,
    database,
  }) => {
    const { svix } = await startWithEndpoint(hooks, receiver);
    const { svix: replica } = await startSvixApi(await open());
    const options = { idempotencyKey: "k" };
    const [first, second] = await Promise.all(
      [svix, replica].map((client) => client.application.create({ name: "a" }, options)),
    );
    expect(second).toEqual(first);

    await expectInvalidField(svix.endpoint.rotateSecret("acme", "main", { key: "short" }, options), "body", "secret");
    const rotated = await svix.endpoint.rotateSecret("acme", "main", {}, options);
    expect(await replica.endpoint.rotateSecret("acme", "main", {}, options)).toEqual(rotated);
    expect(await svix.endpoint.getSecret("acme", "main")).toEqual(rotated);
    const rows = await database.query("select response from hooklane.idempotent_requests");
    expect(rows.map(({ response }) => response + Buffer.from(response, "base64")).join()).not.toContain(rotated.key);

    clock.advance("13h");
    expect((await svix.application.create({ name: "a" }, options)).id).not.toBe(first.id);
    expect(await database.query("select 1 from hooklane.idempotent_requests")).toHaveLength(1);
  });

  test("deleting a tenant removes the responses that are stored about it, and no others", async ({
    hooks,
    receiver,
    database,
  }) => {
    const { svix } = await startSvixApi(hooks);
    const createWithResponses = async (uid: string) => {
      const { id } = await svix.application.create({ name: uid, uid });
      await svix.endpoint.create(uid, { url: receiver.url });
      await svix.authentication.appPortalAccess(id, {});
      return id;
    };
    const [deletedId, keptId] = [await createWithResponses("acme"), await createWithResponses("globex")];
    const listTenants = async () =>
      (await database.query("select tenant from hooklane.idempotent_requests")).map(({ tenant }) => String(tenant));
    expect(await listTenants()).toHaveLength(6);
    await hooks.tenants.delete(deletedId);
    expect(await listTenants()).toEqual([keptId, keptId, keptId]);
  });
});
