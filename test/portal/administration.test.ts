import { expect } from "vitest";
import { expectAccessible } from "./accessibility.ts";
import { describeInBrowser, expectTexts } from "./support.ts";

const OPERATOR = { operator: true, actor: "dana" } as const;

async function getSessionStatus(portalUrl: string, credential: string) {
  const headers = { authorization: `Bearer ${credential}` };
  return (await fetch(portalUrl.replace(/portal$/, "v1/session"), { headers })).status;
}

const matchTexts = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

describeInBrowser((test) => {
  test("an API key is created by keyboard, shown once, used and revoked", async ({
    engine,
    site,
    page,
    user,
    visit,
  }) => {
    await visit("/api-keys", OPERATOR);
    await user.getByRole("button", "Create API key").press("Enter");
    await page.locator("dialog input:focus").fill("<b>Billing</b>");
    await page.keyboard.press("Enter");
    await user.waitForText("Choose at least one scope");
    for (const key of ["Tab", "Space", "Tab", "Space"]) await page.keyboard.press(key);
    await user.getField("Tenant ID").fill(" acme ");
    await user.getField("Expires").selectOption("In 30 days");
    await expectAccessible(page);
    await user.clickButton("Create key");
    const key = await page.locator("dialog code").textContent();
    await expectTexts(page.locator(":focus")).toEqual(["Done"]);
    await expectAccessible(page);
    await page.keyboard.press("Enter");
    const [stored] = (await engine.apiKeys.list()).items;
    expect(stored).toMatchObject({ name: "<b>Billing</b>", scopes: ["publish", "read"], tenantId: "acme" });
    expect(Math.round((+stored.expiresAt - +stored.createdAt) / 86_400_000)).toBe(30);
    const lastUse = page.locator('td[data-label="Last used"]');
    await expectTexts(lastUse).toEqual(["never"]);
    expect(await page.content()).not.toContain(key);

    expect(await getSessionStatus(site.url, key)).toBe(200);
    await expect.poll(async () => (await engine.apiKeys.list()).items[0].lastUsedAt).not.toBeNull();
    await expectAccessible(page);
    await user.clickButton("Revoke <b>Billing</b>");
    await user.clickButton("Revoke key");
    await expectTexts(user.getRows("API keys")).toEqual(matchTexts("Revoked"));
    expect(await lastUse.locator("time").count()).toBe(1);
    expect(await getSessionStatus(site.url, key)).toBe(401);
  });

  test("tenants are added, searched and edited without overwriting other changes", async ({
    engine,
    page,
    user,
    visit,
  }) => {
    await engine.tenants.upsert({ id: "globex", name: "Globex", externalId: "cus_1" });
    await visit("/tenants", OPERATOR);
    await user.clickButton("Add tenant");
    await user.getField("Tenant ID").fill("globex");
    await user.clickButton("Add tenant");
    await user.waitForText("A tenant with this ID already exists");
    await user.getField("Tenant ID").fill(" eu/acme ");
    await user.getField("Name").fill("Acme Inc.");
    await user.getField("External ID").fill("cus_1");
    await user.getField("Metadata").fill("{plan: 1}");
    await user.clickButton("Add tenant");
    await user.waitForText("The metadata is not valid JSON");
    await user.getField("Metadata").fill('{"plan": "pro"}');
    await user.clickButton("Add tenant");
    await user.waitForText("The external ID is already in use");
    await expectAccessible(page);
    await user.getField("External ID").fill("cus_2");
    await user.clickButton("Add tenant");
    await expectTexts(user.getRows("Tenants")).toEqual(matchTexts("Acme Inc.", "Globex"));
    await user.getField("Search").fill("CUS_2");
    await expectTexts(user.getRows("Tenants")).toEqual(matchTexts("Acme Inc."));
    await expectAccessible(page);

    await user.followLink("Acme Inc.");
    await user.clickButton("Edit");
    await user.getField("Name").fill("Local");
    await engine.tenants.upsert({ id: "eu/acme", name: "Remote", metadata: { plan: "team" } });
    await user.clickButton("Save changes");
    await user.waitForText("Someone else changed the same field");
    expect((await engine.tenants.get("eu/acme")).name).toBe("Remote");
    await user.clickButton("Save changes");
    await user.getByRole("heading", "Local").waitFor();
    expect(await engine.tenants.get("eu/acme")).toMatchObject({ externalId: "cus_2", metadata: { plan: "team" } });
    await expectAccessible(page);
  });

  test("a tenant without a record has its tokens revoked, and is deleted", async ({
    engine,
    site,
    page,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    await sendOrder();
    await engine.tenant("globex").endpoints.create({ url: receiver.url });
    const tokens = await Promise.all(
      ["ann", "bob"].map((actor) => site.handler.createToken({ tenantId: "acme", actor })),
    );
    const getStatuses = () => Promise.all(tokens.map(({ token }) => getSessionStatus(site.url, token)));
    await visit("/tenants/acme/settings", OPERATOR);
    await user.clickButton("Revoke tokens");
    await user.getField("Actor").fill("anne");
    await user.clickButton("Revoke tokens");
    await user.waitForText("“anne” has no active token");
    await user.getField("Actor").fill("ann");
    await user.clickButton("Revoke tokens");
    await user.waitForText("1 token revoked");
    expect(await getStatuses()).toEqual([401, 200]);

    await user.clickButton("Delete tenant");
    const confirmation = user.getField("Type the tenant ID to confirm");
    await confirmation.fill("acm");
    await confirmation.press("Enter");
    const release = Promise.withResolvers<void>();
    await page.route("**/v1/tenants/acme", (route) => release.promise.then(() => route.continue()), { times: 1 });
    await confirmation.fill("acme");
    await page.getByRole("dialog").getByRole("button", { name: "Delete tenant", disabled: false }).waitFor();
    expect(await engine.tenant("acme").endpoints.list()).toMatchObject({ items: [{}] });
    await confirmation.press("Enter");
    await user.waitForText("1 delivery left");
    await expectAccessible(page);
    release.resolve();
    await user.waitForText("Tenant deleted, with 1 endpoint, 1 event and 1 delivery");
    await user.getByRole("heading", "Tenants").waitFor();
    expect((await engine.endpoints.list()).items).toMatchObject([{ tenantId: "globex" }]);
    expect(await getStatuses()).toEqual([401, 401]);
  });

  test("a stored event type is added, validates events, and is archived, edited and restored", async ({
    engine,
    page,
    user,
    visit,
  }) => {
    const rows = user.getRows("Stored event types");
    async function expectError(text: string) {
      await user.clickButton("Add event type");
      await expectTexts(page.getByRole("alert")).toEqual(matchTexts(text));
    }
    await visit("/event-types?tab=stored", OPERATOR);
    await user.clickButton("Add event type");
    await user.getField("Name").fill("parcel.sent");
    await user.getField("JSON Schema").fill('{"type": "objekt"}');
    await expectError("The schema");
    await user.getField("JSON Schema").fill('{"type": "object", "required": ["id"]}');
    await user.getField("Example data").fill("{}");
    await expectError("The example's field “id” is required");
    await expectAccessible(page);
    await user.getField("Example data").fill('{"id": "p_1"}');
    await user.clickButton("Add event type");
    await expectTexts(rows).toEqual(matchTexts("Validates events"));
    await expect(engine.send({ type: "parcel.sent", data: {} })).rejects.toMatchObject({ code: "EVENT_VALIDATION" });
    await expectAccessible(page);

    await engine.eventTypes.upsert({ name: "parcel.sent", metadata: { owner: "shipping" } });
    await user.getByRole("button", "Archive parcel.sent").press("Enter");
    await user.clickButton("Archive event type");
    await user.waitForText("No stored event types");
    await user.clickButton("Including archived");
    await user.clickButton("Edit parcel.sent");
    await user.getField("Description").fill("A parcel left the warehouse.");
    await user.clickButton("Save changes");
    await expectTexts(rows).toEqual([expect.stringMatching(/left the warehouse.*Archived/)]);
    await user.clickButton("Restore parcel.sent");
    await expectTexts(rows).toEqual(matchTexts("Active"));
    expect(await engine.eventTypes.get("parcel.sent")).toMatchObject({
      schema: { required: ["id"] },
      example: { id: "p_1" },
      metadata: { owner: "shipping" },
    });
    await user.getByRole("link", "Catalogue").click();
    await page.getByRole("link", { name: "parcel.sent" }).waitFor();
  });

  test("the audit log is filtered and paginated, and a tenant sees only its own", async ({
    engine,
    page,
    user,
    receiver,
    visit,
  }) => {
    const rows = user.getRows("Audit entries");
    const acmeWithActor = engine.withActor("<i>ann</i>").tenant("acme");
    const { id } = await acmeWithActor.endpoints.create({ url: receiver.url, description: "Orders" });
    await acmeWithActor.endpoints.update(id, { types: ["order.*"] });
    const globex = engine.tenant("globex");
    const other = await globex.endpoints.create({ url: receiver.url });
    for (let index = 0; index < 25; index++) await globex.endpoints.revealSecret(other.id);

    await visit("/audit", OPERATOR);
    await expectTexts(rows).toHaveLength(25);
    await expectAccessible(page);
    await user.getByRole("button", "Next").press("Enter");
    await expectTexts(rows).toEqual(matchTexts("secret revealed", "Endpoint created", "Fields: types", "<i>ann</i>"));
    await user.getField("Action").selectOption("Endpoint created");
    await expectTexts(rows).toEqual(matchTexts("globex", "acme"));
    await user.getField("Tenant ID").fill("globex ");
    await expectTexts(rows).toEqual(matchTexts("globex"));
    await user.getField("Actor").fill("<i>ann</i>");
    await user.clickButton("Clear filters");
    await expectTexts(rows).toHaveLength(25);

    await visit("/audit?tenantId=globex", { tenantId: "acme", readOnly: true });
    await expectTexts(rows).toEqual(matchTexts("Token created", "Endpoint updated", "Endpoint created"));
    await expectTexts(user.getByRole("navigation", "Sections").getByRole("link")).toEqual([
      ...["Overview", "Endpoints", "Deliveries", "Events", "Event types", "Audit log"],
    ]);
    await expectAccessible(page);
    await user.followLink(id);
    await user.getByRole("link", "Settings").click();
    await user.followLink("View changes");
    await expectTexts(rows).toEqual(matchTexts("Endpoint updated", "Endpoint created"));
  });

  test("a read-only operator is offered no change", async ({ engine, page, user, visit }) => {
    await engine.tenants.upsert({ id: "acme" });
    await engine.apiKeys.create({ name: "Billing", scopes: ["read"], tenantId: "acme" });
    await engine.eventTypes.upsert({ name: "parcel.sent" });
    await visit("/", { operator: true, readOnly: true });
    for (const [path, table] of [
      ["/tenants", "Tenants"],
      ["/api-keys", "API keys"],
      ["/event-types?tab=stored", "Stored event types"],
      ["/tenants/acme/settings", "API keys"],
    ]) {
      await page.evaluate(`location.hash = ${JSON.stringify(path)}`);
      await expectTexts(user.getRows(table)).toHaveLength(1);
      expect(await page.getByRole("button", { name: /Add|Create|Edit|Revoke|Delete|Archive/ }).count(), path).toBe(0);
    }
  });
});
