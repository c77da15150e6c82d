import { expect } from "vitest";
import { collectNotices, onEachDatabase } from "../support/fixtures.ts";

const listActions = async (api, query = {}) => (await api.audit.list(query)).items.map(({ action }) => action);

onEachDatabase((test, dialect) => {
  test("an entry commits and rolls back with the caller's transaction", async ({ hooks, database, receiver }) => {
    const api = hooks.withActor(" user_42 ").tenant("acme");
    const discarded = await database.begin();
    await api.endpoints.create({ url: receiver.url }, { tx: discarded.tx });
    await discarded.rollback();
    expect(await listActions(hooks)).toEqual([]);

    const { tx, commit } = await database.begin();
    const { id } = await api.endpoints.create({ url: receiver.url }, { tx });
    await api.endpoints.update(id, { description: "private", headers: { authorization: "private" } }, { tx });
    await commit();
    const shared = {
      actor: "user_42",
      via: "library",
      role: "operator",
      credentialId: null,
      tenantId: "acme",
      targetId: id,
    };
    const generated = { id: expect.any(String), createdAt: expect.any(Date) };
    expect((await hooks.audit.list()).items).toEqual([
      { ...shared, ...generated, action: "endpoint.updated", details: { fields: ["headers", "description"] } },
      { ...shared, ...generated, action: "endpoint.created", details: {} },
    ]);
  });

  test("if the entry cannot be written, nothing changes and no secret is revealed", async ({
    hooks,
    database,
    receiver,
  }) => {
    const { id } = await hooks.endpoints.create({ tenantId: "acme", url: receiver.url });
    const { id: keyId } = await hooks.apiKeys.create({ name: "billing", scopes: ["read"] });
    receiver.replyWith(400);
    const event = await hooks.send({ tenantId: "acme", type: "a", data: {} });
    await hooks.drain();
    const readState = () =>
      Promise.all([hooks.endpoints.list(), hooks.deliveries.list(), hooks.events.get(event.id), hooks.apiKeys.list()]);
    const before = await readState();
    await database.query(
      dialect === "postgres"
        ? "alter table hooklane.audit_entries add constraint injected_fault check (false) not valid"
        : dialect === "mysql"
          ? "create trigger fault after insert on hooklane.audit_entries for each row signal sqlstate '23000' set message_text = 'injected_fault'"
          : "create trigger fault before insert on hooklane.audit_entries begin select raise(abort, 'injected_fault'); end",
    );
    for (const change of [
      () => hooks.endpoints.create({ url: receiver.url }),
      () => hooks.endpoints.delete(id),
      () => hooks.endpoints.revealSecret(id),
      () => hooks.endpoints.sendTest(id),
      () => hooks.endpoints.recover(id),
      () => hooks.deliveries.retryFailed(),
      () => hooks.events.replay(event.id),
      () => hooks.erase({ tenantId: "acme" }),
      () => hooks.purge({ history: 0 }),
      () => hooks.apiKeys.create({ name: "other", scopes: ["read"] }),
      () => hooks.apiKeys.revoke(keyId),
    ]) {
      await expect(change(), String(change)).rejects.toThrow("injected_fault");
    }
    expect(await readState()).toEqual(before);
  });

  test("a bulk change is counted for each tenant, and a tenant lists only its own", async ({ hooks, receiver }) => {
    for (const tenantId of ["acme", "acme", "globex"]) await hooks.endpoints.create({ tenantId, url: receiver.url });
    receiver.replyWith(400);
    const { id } = await hooks.broadcast({ type: "a", data: {} });
    await hooks.drain();
    const support = hooks.withActor("support");
    await support.deliveries.retryFailed({ dryRun: true });
    await support.deliveries.retryFailed();
    await support.deliveries.cancelPending({ type: "a" });
    await support.events.replay(id);
    for (const [tenantId, count] of [
      ["acme", 2],
      ["globex", 1],
    ] as const) {
      expect((await hooks.tenant(tenantId).audit.list({ actor: "support" })).items).toMatchObject(
        ["event.replayed", "delivery.cancelled", "delivery.retried"].map((action) => ({
          action,
          tenantId,
          details: { count },
        })),
      );
    }
    await expect(hooks.tenant("acme").audit.list({ tenantId: "globex" })).rejects.toMatchObject({
      code: "INVALID_INPUT",
    });
  });

  test("pages and filters", async ({ hooks, receiver, clock }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, idempotencyKey: "first" });
    await hooks.endpoints.create({ url: receiver.url, idempotencyKey: "first" });
    await clock.advance("1h");
    await Promise.all(Array.from({ length: 7 }, () => hooks.reseal()));
    const { items } = await hooks.audit.list();
    expect(new Set(items.map((entry) => entry.id)).size).toBe(9);
    const first = await hooks.audit.list({ limit: 5 });
    const second = await hooks.audit.list({ limit: 5, cursor: first.nextCursor });
    expect([[...first.items, ...second.items], second.nextCursor]).toEqual([items, null]);

    const endpointActions = ["endpoint.secret_revealed", "endpoint.created"];
    expect(await listActions(hooks, { targetId: id })).toEqual(endpointActions);
    expect(await listActions(hooks, { until: items[6].createdAt })).toEqual(endpointActions);
    expect(await listActions(hooks, { since: items[6].createdAt })).toHaveLength(7);
    expect(await listActions(hooks, { action: "endpoint.created", tenantId: null })).toEqual(["endpoint.created"]);
    await expect(listActions(hooks, { action: "created" })).rejects.toMatchObject({ issues: [{ path: "action" }] });
  });

  test("an erasure has one entry, without its subject", async ({ hooks }) => {
    await hooks.send({ tenantId: "acme", type: "a", data: {}, subject: "user_42" });
    await hooks.erase({ tenantId: "acme", subject: "user_42" });
    const { items } = await hooks.audit.list();
    expect(items).toMatchObject([{ action: "data.erased", tenantId: "acme", details: { wholeTenant: false } }]);
    expect(JSON.stringify(items)).not.toContain("user_42");
  });

  test("a worker records that it disabled an endpoint", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ tenantId: "acme", url: receiver.url });
    const disabled = collectNotices(hooks, "endpoint.disabled");
    receiver.replyWith(410);
    await hooks.withActor("deployer").start();
    await hooks.send({ tenantId: "acme", type: "a", data: {} });
    await disabled.next();
    expect((await hooks.audit.list({ action: "endpoint.disabled" })).items).toMatchObject([
      { actor: "worker", via: "worker", tenantId: "acme", targetId: id, details: { cause: "gone" } },
    ]);
  });

  test("only retention.audit deletes entries, and a purge keeps its own", async ({ open, receiver, clock }) => {
    const hooks = await open({ retention: { history: "1d", audit: "30d" } });
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    await clock.advance("29d");
    await hooks.endpoints.pause(id);
    await hooks.drain();
    expect(await listActions(hooks)).toEqual(["endpoint.paused", "endpoint.created"]);
    await clock.advance("2d");
    await hooks.drain();
    expect(await listActions(hooks)).toEqual(["endpoint.paused"]);
    await hooks.purge({ audit: 0 });
    expect(await listActions(hooks)).toEqual(["data.purged"]);
  });
});
