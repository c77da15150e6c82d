import { expect } from "vitest";
import { describeInBrowser, expectTexts, servePortal } from "./support.ts";

const createMarkup = (label: string) => `"'><img src=x onerror=alert(1)><script>alert(1)</script>${label}`;

describeInBrowser((test) => {
  test("markup is rendered as text in every field", async ({ engine, page, user, receiver }) => {
    const site = await servePortal(engine, {
      portal: { name: createMarkup("</title>name") },
      eventTypes: {
        [createMarkup("type")]: { description: createMarkup("catalogue"), example: { note: createMarkup("example") } },
      },
    });
    receiver.replyWith({ status: 500, body: createMarkup("response"), headers: { "content-type": "text/html" } });
    const tenant = engine.tenant(createMarkup("tenant"));
    const { id } = await tenant.endpoints.create({
      url: `${receiver.url}/?q=${createMarkup("url")}`,
      description: createMarkup("description"),
    });
    await tenant.send({
      type: createMarkup("type"),
      data: createMarkup("data"),
      correlationId: createMarkup("correlation"),
    });
    await engine.drain();
    const { url } = await tenant.endpoints.pause(id, { reason: createMarkup("reason") });

    async function expectRenderedAsText(...labels: string[]) {
      // In JSON the leading quote is escaped.
      for (const label of labels) await user.waitForText(createMarkup(label).slice(1));
      expect(await page.locator("body img, body script").count()).toBe(0);
    }
    await page.goto(await site.createLink("/endpoints", { operator: true }));
    await expectRenderedAsText("</title>name", "description", "tenant");
    expect(await page.title()).toContain(createMarkup("</title>name"));
    await user.followLink(createMarkup("description"));
    await expectRenderedAsText("reason", "type");
    await user.waitForText(url);
    await user.followLink(createMarkup("type"));
    await expectRenderedAsText("response", "data");
    await user.followLink("View event");
    await expectRenderedAsText("correlation", "data");
    await user.followLink(createMarkup("tenant"));
    await expectRenderedAsText("tenant");
    await user.followLink("Event types");
    await page.getByRole("link", { name: createMarkup("type") }).click();
    await expectRenderedAsText("catalogue", "example");
  });

  test("the browser enforces the content security policy", async ({ page, user, visit }) => {
    await visit();
    await user.waitForText("No endpoints yet");
    await expect(page.evaluate(`document.body.innerHTML = "<b>bold</b>"`)).rejects.toThrow("TrustedHTML");
    await page.evaluate(`document.body.setAttribute("style", "color: red")`);
    await expect
      .poll(() => page.pageErrors.toSorted())
      .toEqual(["policy: require-trusted-types-for", "policy: style-src-attr"]);
    page.pageErrors.length = 0;
  });

  test("a body is shown as it was sent, and a very large one is truncated", async ({ engine, user, visit }) => {
    const body = '{"id":9007199254740993,"2":"a,\\"b\\":{","1":[],"id":1.50}';
    const exact = await engine.tenant("acme").send({ type: "raw", body });
    const huge = await engine.tenant("acme").send({ type: "raw", data: "x".repeat(3_000_000) });
    const shown = user.getByRole("figure", "Request body").locator("pre");
    await visit(`/events/${exact.id}`);
    await expectTexts(shown).toEqual([
      '{\n  "id": 9007199254740993,\n  "2": "a,\\"b\\":{",\n  "1": [],\n  "id": 1.50\n}',
    ]);
    await user.clickButton("Raw");
    await expectTexts(shown).toEqual([body]);
    await visit(`/events/${huge.id}`);
    await user.waitForText("These are the first 50,000 characters");
  });
});
