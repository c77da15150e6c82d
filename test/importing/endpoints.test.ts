import { importNestarc } from "hooklane";
import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { createCounts, createSecret, getDateHoursAgo, onEachImportTarget } from "./source-database.ts";

onEachImportTarget((test) => {
  test("an endpoint keeps its id, fields, list position and both secrets", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    const rotated = await source.insertEndpoint({
      tenant_id: "acme",
      events: ["a.b"],
      description: "ERP",
      metadata: { plan: "gold" },
      previous_secret: createSecret(),
      previous_secret_expires_at: getDateHoursAgo(-1),
    });
    const older = await source.insertEndpoint({
      created_at: getDateHoursAgo(20),
      previous_secret: "no longer read",
      previous_secret_expires_at: getDateHoursAgo(1),
    });
    expect(await runImport()).toMatchObject({ complete: true, endpoints: createCounts({ added: 2 }), problems: [] });
    expect((await hooks.endpoints.list()).items).toMatchObject([
      { id: older.id, tenantId: null, createdAt: getDateHoursAgo(20), previousSecretExpiresAt: null },
      {
        id: rotated.id,
        tenantId: "acme",
        types: ["a.b"],
        description: "ERP",
        metadata: { plan: "gold" },
        state: "active",
        previousSecretExpiresAt: getDateHoursAgo(-1),
      },
    ]);
    await hooks.send({ tenantId: "acme", type: "a.b", data: 1 });
    await hooks.drain();
    const [{ body, headers }] = receiver.requests;
    for (const key of [rotated.secret, rotated.previous_secret])
      expect(new Webhook(key).verify(body, headers)).toBeTruthy();
  });

  test("an endpoint disabled by the breaker is active, and one disabled manually is not", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    const disabledFields = { active: false, disabled_at: getDateHoursAgo(1) };
    const disabledByBreaker = await source.insertEndpoint({
      ...disabledFields,
      disabled_reason: "consecutive_failures_exceeded",
    });
    const manual = await source.insertEndpoint({ ...disabledFields, disabled_reason: "unpaid" });
    const held = await source.enqueueEvent(manual.id);
    await runImport();
    await hooks.drain();
    expect(await hooks.endpoints.get(disabledByBreaker.id)).toMatchObject({ state: "active" });
    expect(await hooks.endpoints.get(manual.id)).toMatchObject({
      state: "disabled",
      stateReason: "unpaid",
      stateChangedAt: getDateHoursAgo(1),
    });
    expect(receiver.ids()).toEqual([]);
    await hooks.endpoints.enable(manual.id);
    await hooks.drain();
    expect(receiver.ids()).toEqual([held.eventId]);
  });

  test("secrets are decrypted by the source vault and re-encrypted", async ({ source, open, database }) => {
    const hooks = await open({ encryptionKeys: [createSecret()] });
    const [secret, ciphertext] = [createSecret(), createSecret(72)];
    const { id } = await source.insertEndpoint({ secret: ciphertext });
    await source.enqueueEvent(id);
    const runImport = (vault?) => importNestarc(hooks, { from: source.from, vault });

    const failingVault = { decrypt: (encryptedSecret) => Promise.reject(new Error(`cannot open ${encryptedSecret}`)) };
    for (const report of [await runImport(), await runImport(failingVault)]) {
      expect(report).toMatchObject({
        complete: false,
        endpoints: createCounts({ skipped: 1 }),
        deliveries: createCounts({ skipped: 1 }),
        problems: [{ kind: "skipped", endpointId: id, message: expect.stringContaining("secretVault") }],
      });
      expect(JSON.stringify(report)).not.toContain(ciphertext);
    }
    expect(
      await runImport({ decrypt: async (encryptedSecret) => encryptedSecret === ciphertext && secret }),
    ).toMatchObject({
      complete: true,
      pending: 1,
    });
    expect(await hooks.endpoints.revealSecret(id)).toBe(`whsec_${secret}`);
    expect(JSON.stringify(await database.query("select settings from hooklane.revisions"))).not.toContain(secret);
  });

  test("Hooklane's own vault is the default, and a long secret can be declared plaintext", async ({ source, open }) => {
    const secret = createSecret(64);
    const vault = {
      encrypt: async (plain) => `v:${plain}`,
      decrypt: async (encryptedSecret) => encryptedSecret.split("v:")[1],
    };
    const hooks = await open({ vault });
    const [encryptedEndpoint, plaintextEndpoint] = [
      await source.insertEndpoint({ secret: `v:${secret}` }),
      await source.insertEndpoint({ secret }),
    ];
    await importNestarc(hooks, { from: source.from });
    expect(await hooks.endpoints.get(plaintextEndpoint.id)).toBeNull();
    await importNestarc(hooks, { from: source.from, vault: "plaintext" });
    for (const { id } of [encryptedEndpoint, plaintextEndpoint])
      expect(await hooks.endpoints.revealSecret(id)).toBe(`whsec_${secret}`);
  });

  test("a rejected URL is imported and reported, and an unusable one is skipped", async ({
    source,
    open,
    receiver,
  }) => {
    const hooks = await open({ network: { allowPrivate: ["127.0.0.1/32"] } });
    const http = await source.insertEndpoint({ url: receiver.url.replace("//", "//me:hunter2@") });
    const invalidEndpoint = await source.insertEndpoint({ url: "nonsense" });
    await source.insertAttempt((await source.enqueueEvent(http.id)).id, 200);
    const report = await importNestarc(hooks, { from: source.from });
    expect(report.endpoints).toEqual(createCounts({ added: 1, skipped: 1 }));
    expect(report.problems.toSorted((a, b) => a.kind.localeCompare(b.kind))).toMatchObject([
      { kind: "skipped", endpointId: invalidEndpoint.id, message: expect.stringContaining("cannot be parsed") },
      { kind: "url_refused", endpointId: http.id, message: expect.stringContaining("allowHttp") },
    ]);
    expect(JSON.stringify([report, await hooks.endpoints.list(), await hooks.deliveries.list()])).not.toMatch(
      "hunter2",
    );
  });

  test("an unusable tenant is skipped, and does not block the others", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    const [invalidEndpoint] = [await source.insertEndpoint({ tenant_id: "a\x1fb" }), await source.insertEndpoint()];
    const { problems } = await runImport();
    const { id } = await hooks.broadcast({ type: "a.b", data: 1 });
    await hooks.drain({ deadline: "20s" });
    expect(receiver.ids()).toEqual([id]);
    expect(problems).toMatchObject([
      { kind: "skipped", endpointId: invalidEndpoint.id, message: expect.stringContaining("tenant_id") },
    ]);
  });

  test("a secret of 33 base64 characters signs with the same key as before", async ({ source, runImport, hooks }) => {
    const { id, secret } = await source.insertEndpoint({ secret: `${createSecret(24)}x` });
    expect(await runImport()).toMatchObject({ complete: true, problems: [] });
    expect(await hooks.endpoints.revealSecret(id)).toBe(`whsec_${Buffer.from(secret, "base64").toString("base64")}`);
  });

  test("a subscription that matched nothing does not start to match", async ({ source, runImport, hooks }) => {
    const { id } = await source.insertEndpoint({ events: ["order.*", "a.b"] });
    expect((await runImport()).problems).toMatchObject([{ kind: "pattern_dropped", endpointId: id }]);
    expect(await hooks.endpoints.get(id)).toMatchObject({ types: ["a.b"] });
  });

  test("a second run applies changes in the source, and keeps changes made in Hooklane", async ({
    source,
    runImport,
    hooks,
  }) => {
    const [changedInSource, changedInHooklane, changedInBoth, deleted, removed] = await Promise.all(
      [1, 2, 3, 4, 5].map(() => source.insertEndpoint()),
    );
    await runImport();
    const secret = createSecret();
    await source.update("endpoints", changedInSource.id, { secret, active: false, events: ["x"] });
    await source.update("endpoints", changedInHooklane.id, { consecutive_failures: 2, updated_at: new Date() });
    await source.update("endpoints", changedInBoth.id, { description: "theirs" });
    await source.query(`delete from webhook_endpoints where id = '${removed.id}'`);
    for (const { id } of [changedInHooklane, changedInBoth]) await hooks.endpoints.update(id, { description: "ours" });
    await hooks.endpoints.delete(deleted.id);

    expect(await runImport()).toMatchObject({
      endpoints: createCounts({ updated: 2, unchanged: 3 }),
      problems: [
        { kind: "changed_in_both", endpointId: changedInBoth.id },
        { kind: "removed", endpointId: removed.id },
      ],
    });
    expect(
      await Promise.all(
        [changedInSource, changedInHooklane, changedInBoth, deleted, removed].map(({ id }) => hooks.endpoints.get(id)),
      ),
    ).toMatchObject([
      { state: "disabled", types: ["x"], createdAt: getDateHoursAgo(9) },
      { description: "ours" },
      { description: "ours" },
      null,
      { state: "disabled" },
    ]);
    expect(await hooks.endpoints.revealSecret(changedInSource.id)).toBe(`whsec_${secret}`);
    expect((await runImport()).endpoints).toEqual(createCounts({ unchanged: 4 }));
  });
});
