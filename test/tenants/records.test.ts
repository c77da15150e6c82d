import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";

const DUPLICATE = { code: "CONFLICT", issues: [{ path: "externalId", reason: "duplicate" }] };

onEachDatabase((test) => {
  test("upsert keeps omitted fields and clears null ones, also concurrently", async ({ hooks: { tenants, audit } }) => {
    await Promise.all([
      tenants.upsert({ id: "acme", name: "Acme" }),
      tenants.upsert({ id: "acme", externalId: "crm-1" }),
      tenants.upsert({ id: "acme", metadata: { plan: "pro" } }),
    ]);
    const stored = await tenants.get("acme");
    expect(stored).toMatchObject({ name: "Acme", externalId: "crm-1", metadata: { plan: "pro" } });
    expect(await tenants.get({ externalId: "crm-1" })).toEqual(stored);
    expect(await tenants.upsert({ id: "acme", name: "Acme" })).toEqual(stored);
    expect(await tenants.upsert({ id: "acme", externalId: null })).toMatchObject({ name: "Acme", externalId: null });
    expect(await tenants.get({ externalId: "crm-1" })).toBeNull();
    expect((await audit.list({ tenantId: "acme", action: "tenant.upserted" })).items).toHaveLength(4);
    expect(await tenants.get("a\0")).toBeNull();
  });

  test("a duplicate externalId is a conflict that leaves the transaction usable", async ({ hooks, database }) => {
    await hooks.tenants.upsert({ id: "acme", externalId: "crm-1" });
    await hooks.tenants.upsert({ id: "globex" });
    const { tx, commit } = await database.begin();
    for (const id of ["globex", "initech"]) {
      await expect(hooks.tenants.upsert({ id, externalId: "crm-1" }, { tx })).rejects.toMatchObject(DUPLICATE);
    }
    await hooks.tenants.upsert({ id: "initech" }, { tx });
    await commit();
    expect((await hooks.tenants.list()).items.map(({ externalId }) => externalId)).toEqual(["crm-1", null, null]);
  });

  test("list searches and pages in both orders", async ({ hooks: { tenants } }) => {
    for (const [id, name] of Object.entries({ b: "ÉCOLE 100%", a: "École", C: "Other", d: "école" })) {
      await tenants.upsert({ id, name, externalId: `crm-${id}` });
    }
    const listIds = async (query) => (await tenants.list(query)).items.map(({ id }) => id);
    expect(await listIds({})).toEqual(["C", "a", "b", "d"]);
    expect(await listIds({ search: "%" })).toEqual(["b"]);
    expect(await listIds({ search: " CRM-c " })).toEqual(["C"]);
    for (const [order, expected] of [
      ["asc", "d"],
      ["desc", "a"],
    ]) {
      const query = { search: "école", limit: 2, order };
      const lastPage = await tenants.list({ ...query, cursor: (await tenants.list(query)).nextCursor });
      expect(lastPage).toMatchObject({ items: [{ id: expected }], nextCursor: null });
    }
    for (const query of [{ cursor: "AA" }, { externalId: undefined }]) {
      await expect(tenants.list(query)).rejects.toMatchObject({ code: "INVALID_INPUT" });
    }
  });
});
