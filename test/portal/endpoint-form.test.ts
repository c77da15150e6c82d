import { expect } from "vitest";
import { describeInBrowser, expectTexts, servePortal } from "./support.ts";

describeInBrowser((test) => {
  test("a paste into a saved header replaces its value, and other saved credentials stay", async ({
    engine,
    page,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    const url = receiver.url.replace("://", "://user:password@");
    const { endpointId } = await sendOrder({ url, headers: { "x-first": "old", "x-second": "kept" } });
    await visit(`/endpoints/${endpointId}`);
    await user.selectMenuItem("Edit");
    await page.getByText("More options").click();
    expect(await user.getField("URL").inputValue()).toBe(`${receiver.url}/`);
    await user.getField("URL").fill(`${receiver.url}/moved`);
    await user.getField("Value of header 1").click();
    await page.keyboard.insertText("Bearer new");
    await user.getField("Success statuses").fill("302 303");
    await user.clickButton("Save changes");
    await user.waitForText("Changes saved");
    await engine.endpoints.sendTest(endpointId);
    await engine.drain();
    expect(receiver.requests.at(-1)).toMatchObject({
      path: "/moved",
      headers: { "x-first": "Bearer new", "x-second": "kept", authorization: `Basic ${btoa("user:password")}` },
    });
    expect((await engine.endpoints.get(endpointId))?.successStatuses).toEqual([302, 303]);
  });

  test("types are split at spaces, and a type or condition that cannot match is flagged", async ({
    engine,
    page,
    user,
    receiver,
    visit,
  }) => {
    const warnings = page.locator(".notice[data-tone=warn]");
    await visit("/endpoints");
    await user.clickButton("Add endpoint");
    await user.getField("URL").fill(receiver.url);
    await user.getField("Only the types I choose").check();
    await user.getField("Other types").fill("order.creatd");
    await expectTexts(warnings).toEqual([expect.stringContaining("“order.creatd” matches no listed event type")]);
    await user.getField("Other types").fill("order.created invoice.paid");
    await page.getByText("More options").click();
    await user.clickButton("Add condition");
    await user.getField("Name of condition 1").fill("currency");
    await expectTexts(warnings).toEqual([expect.stringContaining("has the field “currency”")]);
    await user.getField("Name of condition 1").fill("amount");
    await expectTexts(warnings).toEqual([]);
    await user.getField("Name of condition 1").fill("data.amount");
    await user.clickButton("Add endpoint");
    await user.waitForText("Signing secret");
    await expectTexts(warnings).toEqual([expect.stringContaining("Write “amount”, not “data.amount”")]);
    expect((await engine.endpoints.list()).items).toMatchObject([{ types: ["order.created", "invoice.paid"] }]);
  });

  test("a concurrent edit is reported and merged, and a deletion elsewhere shows Not found", async ({
    engine,
    page,
    user,
    visit,
    sendOrder,
  }) => {
    const { endpointId } = await sendOrder();
    await visit(`/endpoints/${endpointId}`);
    await user.selectMenuItem("Edit");
    await page.getByText("More options").click();
    await user.clickButton("Add header");
    await user.getField("Name of header 1").fill("x-local");
    await user.getField("Value of header 1").fill("1");
    await engine.endpoints.update(endpointId, { headers: { "x-remote": "2" } });
    const getHeaderNames = async () => Object.keys((await engine.endpoints.get(endpointId))?.headers ?? {});
    await user.clickButton("Save changes");
    await user.waitForText("Someone else changed this endpoint");
    expect(await getHeaderNames()).toEqual(["x-remote"]);
    await user.clickButton("Save changes");
    await user.waitForText("Changes saved");
    expect(await getHeaderNames()).toEqual(["x-remote", "x-local"]);
    await engine.endpoints.delete(endpointId);
    await user.getByRole("heading", "Not found").waitFor();
  });

  test("adding again after a lost response gives one endpoint, with the form's latest values", async ({
    engine,
    page,
    user,
    receiver,
    visit,
  }) => {
    await visit("/endpoints");
    await page.route("**/v1/endpoints", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await user.clickButton("Add endpoint");
    await user.getField("URL").fill(receiver.url);
    await user.clickButton("Add endpoint");
    await user.waitForText("The server could not be reached");
    const { items } = await engine.endpoints.list();
    await user.getField("Description").fill("Edited");
    await user.clickButton("Add endpoint");
    await user.waitForText("Endpoint added");
    expect((await engine.endpoints.list()).items).toMatchObject([{ id: items[0].id, description: "Edited" }]);
  });

  test("form errors are worded for the customer", async ({ openEngine, page, user, receiver }) => {
    const { id } = await (await openEngine())
      .tenant("acme")
      .endpoints.create({ url: receiver.url.replace("://", "://user:password@") });
    async function expectError(text: string) {
      await user.clickButton("Save changes");
      await expectTexts(page.getByRole("alert")).toEqual([expect.stringContaining(text)]);
      expect(await page.getByRole("alert").textContent()).not.toMatch(/network\.|mask|redact|--allow/);
    }
    // This instance has the default network policy. It is never started, and judges the loopback literal without I/O.
    const site = await servePortal(await openEngine({ network: {} }));
    await page.goto(await site.createLink(`/endpoints/${id}`));
    await user.selectMenuItem("Edit");
    await user.getField("URL").fill(`${receiver.url}/other`);
    await expectError("Local and private addresses are not allowed");
    await user.getField("URL").fill(`${receiver.url}/`);
    await page.getByText("More options").click();
    await user.clickButton("Add header");
    await user.getField("Name of header 1").fill("Host");
    await expectError("The header “host” is set automatically");
    await user.getField("Name of header 1").fill("x-key");
    await user.getField("Value of header 1").fill("********");
    await expectError("The header “x-key” has no saved value");
  });
});
