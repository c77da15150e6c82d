import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { onEachDatabase, onEachServer, onSqlite } from "../support/fixtures.ts";

const event = { type: "t", data: {} };
const url = "http://127.0.0.1:1/hooks";
const UNKNOWN = "00000000-0000-7000-8000-000000000000";

onEachDatabase((test) => {
  test("an endpoint is created, read, changed and deleted, and reads show no secret", async ({ hooks, database }) => {
    const fields = { tenantId: "a", types: ["x.*"], description: "Café\n😀", metadata: { n: [1] }, rateLimit: 0.5 };
    const { secret, ...created } = await hooks.endpoints.create({
      ...fields,
      url: "http://u:p%40ss@127.0.0.1:1/h",
      headers: { Token: "abc" },
      timeout: "2s",
    });
    expect(secret).toMatch(/^whsec_.{44}$/);
    expect(created).toMatchObject({
      ...fields,
      url: "http://u:********@127.0.0.1:1/h",
      headers: { token: "********" },
      timeout: 2_000,
      state: "active",
    });
    expect(await hooks.endpoints.get(created.id.toUpperCase())).toEqual(created);

    const changed = await hooks.endpoints.update(created.id, { types: null, description: undefined, timeout: null });
    expect(changed).toMatchObject({ types: ["*"], description: fields.description, timeout: null });
    expect((await hooks.endpoints.list()).items).toMatchObject([{ id: created.id, types: ["*"] }]);

    expect([await hooks.endpoints.delete(created.id), await hooks.endpoints.delete(created.id)]).toEqual([true, false]);
    expect(await hooks.endpoints.get(created.id)).toBeNull();
    const revisions = await database.query("select settings from hooklane.revisions");
    expect(revisions.map(({ settings }) => JSON.parse(settings).credentials)).toEqual(
      Array(3).fill({ secrets: [], login: null, headers: {}, clientCertificate: null }),
    );
  });

  test("create returns the stored times, even if the clock advances between its steps", async ({ hooks }) => {
    const created = [];
    for (let count = 0; count < 100; count++) created.push(await hooks.endpoints.create({ url }));
    expect((await hooks.endpoints.list({ limit: 100 })).items).toEqual(created.map(({ secret, ...shown }) => shown));
  });

  test("the result of a read can be written back without losing a credential", async ({ hooks, receiver }) => {
    const suppliedSecret = "c2l4dGVlbi1ieXRlcy1sb25nIQ\n";
    const shown = await hooks.endpoints.create({
      url: receiver.url.replace("//", "//u:p%40ss@"),
      headers: { token: "abc" },
      secret: suppliedSecret,
    });
    await hooks.endpoints.update(shown.id, { url: `${shown.url}moved`, headers: { ...shown.headers, extra: "1" } });
    await expect(
      hooks.endpoints.update(shown.id, { url: shown.url.replace("127.0.0.1", "localhost") }),
    ).rejects.toThrow("Pass the password again");
    await hooks.send(event);
    await hooks.drain();
    const [{ path, headers, body }] = receiver.requests;
    expect({ path, ...headers }).toMatchObject({
      path: "/moved",
      token: "abc",
      extra: "1",
      authorization: `Basic ${btoa("u:p@ss")}`,
    });
    expect(new Webhook(`${suppliedSecret.trim()}==`).verify(body, headers)).toMatchObject(event);
  });

  test("changes inside a transaction are rolled back with it", async ({ hooks, database }) => {
    const kept = await hooks.endpoints.create({ url });
    const { tx, rollback } = await database.begin();
    const created = await hooks.endpoints.create({ url }, { tx });
    await hooks.endpoints.update(created.id, { description: "seen inside" }, { tx });
    await hooks.endpoints.rotateSecret(kept.id, { tx });
    await hooks.endpoints.delete(kept.id, { tx });
    expect(await hooks.endpoints.get(created.id, { tx })).toMatchObject({ description: "seen inside" });
    await rollback();
    expect((await hooks.endpoints.list()).items.map(({ id }) => id)).toEqual([kept.id]);
    expect(await hooks.endpoints.revealSecret(kept.id)).toBe(kept.secret);
  });

  test("concurrent changes of different fields are all stored", async ({ hooks }) => {
    const { id } = await hooks.endpoints.create({ url });
    const changes = [{ description: "d" }, { concurrency: 3 }, { ordered: true }, { channels: ["c"] }];
    await Promise.all(changes.map((change) => hooks.endpoints.update(id, change)));
    expect(await hooks.endpoints.get(id)).toMatchObject(Object.assign({}, ...changes));
  });

  test("lists paginate, and filter by tenant and state", async ({ hooks }) => {
    const ids = [];
    for (const tenantId of ["a", null, "a", "b", "a"]) ids.push((await hooks.endpoints.create({ url, tenantId })).id);
    await hooks.endpoints.pause(ids[3]);
    const listIds = async (query) => (await hooks.endpoints.list(query)).items.map(({ id }) => id);
    const { nextCursor: cursor } = await hooks.endpoints.list({ tenantId: "a", limit: 2 });
    expect(await hooks.endpoints.list({ tenantId: "a", limit: 2, cursor })).toMatchObject({
      items: [{ id: ids[4] }],
      nextCursor: null,
    });
    expect([await listIds({}), await listIds({ tenantId: null }), await listIds({ state: "paused" })]).toEqual([
      ids,
      [ids[1]],
      [ids[3]],
    ]);
    for (const query of [{ tenantId: undefined }, { tenantId: "" }, { cursor: "x" }, { limit: 0 }]) {
      await expect(hooks.endpoints.list(query)).rejects.toMatchObject({ code: "INVALID_INPUT" });
    }
  });

  test("a pause queues, and resume sends with no attempt counted", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    await hooks.start();
    await hooks.endpoints.pause(id);
    await hooks.sendMany([event, event]);
    await hooks.drain();
    expect((await hooks.deliveries.list()).items).toMatchObject(Array(2).fill({ status: "pending", attempts: 0 }));
    await hooks.endpoints.resume(id);
    await receiver.waitFor(2);
  });

  test("deleting an endpoint cancels its queued deliveries and scheduled retries", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(500);
    await hooks.sendMany(Array(40).fill(event));
    await hooks.drain();
    const before = receiver.requests.length;
    await hooks.endpoints.delete(id);
    await hooks.drain();
    expect((await hooks.deliveries.list()).items).toMatchObject(Array(40).fill({ status: "cancelled" }));
    expect(receiver.requests).toHaveLength(before);
  });
});

onSqlite((test) => {
  test.for([
    [{ url: "nope" }, "INVALID_URL", "URL"],
    [{ secret: "whsec_xyz!" }, "INVALID_SECRET", "base64"],
    [{ events: ["a"] }, "INVALID_INPUT", "events"],
    [{ headers: { Host: "x" } }, "INVALID_INPUT", "reserved"],
    [{ headers: { a: "********" } }, "INVALID_INPUT", "no stored value"],
    [{ concurrency: 0 }, "INVALID_INPUT", "concurrency"],
    [{ retry: { statuses: [500] } }, "INVALID_INPUT", "retry.statuses.0"],
    [{ metadata: { a: 1n } }, "INVALID_INPUT", "metadata.a"],
    [{ metadata: { a: "\0" } }, "INVALID_INPUT", "NUL"],
    [{ metadata: { a: "x".repeat(20_000) } }, "LIMIT_EXCEEDED", "metadata"],
    [{ signing: "v2a" }, "INVALID_INPUT", "signingKeys"],
    [{ filter: () => true }, "NOT_REGISTERED", "createHooklane({ filters"],
    [{ transform: "constructor" }, "NOT_REGISTERED", "createHooklane({ transforms"],
  ])("bad endpoint %# is rejected with its cause", async ([fields, code, message], { hooks }) => {
    await expect(hooks.endpoints.create({ url, ...fields })).rejects.toMatchObject({
      code,
      message: expect.stringContaining(message),
    });
    expect((await hooks.endpoints.list()).items).toEqual([]);
  });

  test("an unknown id is not found, whatever it looks like", async ({ hooks }) => {
    for (const id of [UNKNOWN, "'; --", undefined]) {
      expect(await hooks.endpoints.get(id)).toBeNull();
      await expect(hooks.endpoints.pause(id)).rejects.toMatchObject({ code: "NOT_FOUND" });
    }
  });

  test("resume does not undo a disable, nor enable a pause", async ({ hooks }) => {
    const { id } = await hooks.endpoints.create({ url });
    await hooks.endpoints.pause(id);
    expect((await hooks.endpoints.enable(id)).state).toBe("paused");
    await hooks.endpoints.disable(id);
    await expect(hooks.endpoints.resume(id)).rejects.toMatchObject({ code: "CONFLICT" });
  });
});

onEachServer((test) => {
  test("an open transaction on an endpoint blocks neither its lane nor the disabling of another", async ({
    hooks,
    receiver,
    database,
  }) => {
    const [locked, free] = [
      await hooks.endpoints.create({ url: receiver.url }),
      await hooks.endpoints.create({ url: receiver.url }),
    ];
    const { tx, commit } = await database.begin();
    await hooks.endpoints.update(locked.id, { description: "changing" }, { tx });
    receiver.replyWith(410);
    await hooks.start();
    await hooks.send(event);
    await receiver.waitFor(2);
    await expect.poll(() => hooks.endpoints.get(free.id)).toMatchObject({ state: "disabled" });
    await commit();
    await expect
      .poll(() => hooks.endpoints.get(locked.id))
      .toMatchObject({ state: "disabled", description: "changing" });
  });
});
