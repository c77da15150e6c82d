import { expect } from "vitest";
import { startApi } from "../http/support.ts";
import { onEachDatabase } from "../support/fixtures.ts";

onEachDatabase((test) => {
  test("an externalId makes create repeatable within a tenant", async ({ hooks, receiver: { url } }) => {
    const create = (tenantId: string, fields = {}) =>
      hooks.endpoints.create({ url, tenantId, externalId: "erp", ...fields });
    const [first, ...repeated] = await Promise.all([create("acme"), create("acme"), create("acme")]);
    expect(repeated).toEqual([first, first]);
    const other = await create("globex");
    const withKey = await create("acme", { externalId: null, idempotencyKey: "erp" });
    expect(withKey.externalId).toBeNull();
    const { items, nextCursor } = await hooks.endpoints.list({ order: "desc", limit: 2 });
    expect(items.map(({ id }) => id)).toEqual([withKey.id, other.id]);
    expect((await hooks.endpoints.list({ order: "desc", cursor: nextCursor })).items).toMatchObject([{ id: first.id }]);
    expect((await hooks.tenant("acme").endpoints.list({ externalId: "erp" })).items).toMatchObject([{ id: first.id }]);
    await hooks.endpoints.delete(first.id);
    expect((await create("acme")).id).not.toBe(first.id);
  });

  test("update changes an externalId, unless another endpoint has it", async ({
    hooks,
    database,
    receiver: { url },
  }) => {
    const first = await hooks.endpoints.create({ url, externalId: "a" });
    const second = await hooks.endpoints.create({ url, externalId: "b" });
    const { tx, commit } = await database.begin();
    await expect(hooks.endpoints.update(second.id, { externalId: "a" }, { tx })).rejects.toMatchObject({
      code: "CONFLICT",
      issues: [{ path: "externalId" }],
    });
    await hooks.endpoints.update(first.id, { externalId: null }, { tx });
    await hooks.endpoints.update(second.id, { externalId: "a" }, { tx });
    await commit();
    await hooks.endpoints.pause(second.id);
    expect(await hooks.endpoints.create({ url, externalId: "a" })).toMatchObject({ id: second.id, externalId: "a" });
    expect((await hooks.endpoints.list({ externalId: "b" })).items).toEqual([]);
  });

  test("an endpoint created paused holds events, and one created disabled gets none", async ({ hooks, receiver }) => {
    const { url } = receiver;
    const paused = await hooks.endpoints.create({ url, state: "paused", stateReason: "migration" });
    const disabled = await hooks.endpoints.create({ url, state: "disabled" });
    expect(await hooks.endpoints.get(paused.id)).toMatchObject({ stateCause: "manual", stateReason: "migration" });
    await hooks.send({ type: "order.created", data: {} });
    expect(await hooks.drain()).toMatchObject({ delivered: 0 });
    await hooks.endpoints.resume(paused.id);
    await hooks.endpoints.enable(disabled.id);
    await hooks.drain();
    expect((await hooks.deliveries.list()).items).toMatchObject([{ endpointId: paused.id, status: "delivered" }]);
    await expect(hooks.endpoints.create({ url, stateReason: "x" })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });

  test("a tenant may create a paused endpoint, but not a disabled one", async ({ database, receiver: { url } }) => {
    const { acme } = await startApi({}, { store: database.store() });
    expect((await acme("POST /v1/endpoints", { url, state: "paused" })).body.state).toBe("paused");
    expect((await acme("POST /v1/endpoints", { url, state: "disabled" })).status).toBe(403);
  });
});
