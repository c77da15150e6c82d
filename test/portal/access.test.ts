import { expect } from "vitest";
import { listen } from "../http/support.ts";
import { createUser, describeInBrowser, expectTexts, OPERATOR_KEY, servePortal } from "./support.ts";

describeInBrowser((test) => {
  test("the token is removed from the URL, is in no request's URL, and survives a reload", async ({
    site,
    page,
    user,
  }) => {
    const link = await site.createLink("/endpoints");
    await page.goto(link);
    await user.waitForText("No endpoints yet");
    expect(page.url()).toBe(`${site.url}#/endpoints`);
    await page.reload();
    await user.waitForText("No endpoints yet");
    const token = new URLSearchParams(link.split("#")[1]).get("token") as string;
    expect(site.requestedUrls.filter((url) => url.includes(token))).toEqual([]);
  });

  test("signing out revokes the link", async ({ site, page, user }) => {
    const link = await site.createLink("/endpoints");
    await page.goto(link);
    await user.clickButton("Sign out");
    await user.getByRole("heading", "Sign in").waitFor();
    await page.goto(link);
    await user.getByRole("heading", "This link has expired").waitFor();
  });

  test("the portal loads with a trailing slash, and with a plus in the key", async ({ site, page, user }) => {
    await page.goto(`${site.url}/#token=${OPERATOR_KEY}`);
    await user.getByRole("heading", "Console").waitFor();
  });

  test("an expired link shows an expiry message, and a new one returns to the same page", async ({
    site,
    page,
    user,
    visit,
  }) => {
    await visit("/deliveries", { tenantId: "acme", expiresIn: "3s" });
    await user.getByRole("heading", "This link has expired").waitFor();
    await page.goto((await site.createLink()).replace(/&path=.*/, ""));
    await user.waitForText("No deliveries yet");
  });

  test("the app's own login needs no token, and an earlier token does not override it", async ({
    engine,
    page,
    user,
    receiver,
  }) => {
    await engine.tenant("globex").endpoints.create({ url: receiver.url, description: "Globex's own" });
    const site = await servePortal(engine, {
      authorize: ({ headers }) => headers.get("cookie") === "user=globex" && { role: "tenant", tenantId: "globex" },
    });
    await page.goto(await site.createLink());
    await user.waitForText("No endpoints yet");
    await page.context().addCookies([{ name: "user", value: "globex", url: site.url }]);
    await page.goto("about:blank");
    await page.goto(site.url);
    await user.followLink("Endpoints");
    await user.followLink("Globex's own");
    await user.clickButton("Pause");
    await user.waitForText("Endpoint paused");
  });

  test("a read-only link offers no change and no secret", async ({ page, user, receiver, visit, sendOrder }) => {
    receiver.replyWith(400);
    const { endpointId, deliveryId, eventId } = await sendOrder();
    const changes = page.getByRole("button", { name: /Add|Edit|Reveal|Rotate|Send|Pause$|More|Retry|Replay/ });
    for (const [path, text] of [
      [`/endpoints/${endpointId}?tab=settings`, "not shown with read-only access"],
      [`/deliveries/${deliveryId}`, "Attempt 1"],
      [`/events/${eventId}`, "Where it went"],
      ["/endpoints", "All events"],
    ]) {
      await visit(path, { tenantId: "acme", readOnly: true });
      await user.waitForText(text);
      expect(await changes.count(), path).toBe(0);
    }
  });

  test("a read-only link shows how many events a disabled endpoint missed", async ({
    engine,
    page,
    visit,
    sendOrder,
  }) => {
    const { endpointId } = await sendOrder();
    await engine.endpoints.disable(endpointId);
    await engine.tenant("acme").send({ type: "order.created", data: { id: "ord_2" } });
    await engine.drain();
    await visit(`/endpoints/${endpointId}`, { tenantId: "acme", readOnly: true });
    await expectTexts(page.locator('dt:text-is("Missing") + dd')).toEqual(["1 event"]);
    expect((await engine.deliveries.list()).items).toHaveLength(1);
  });

  test("signing out revokes the token", async ({ site, page, user }) => {
    const link = await site.createLink();
    await page.goto(link);
    await user.clickButton("Sign out");
    await user.getByRole("heading", "Sign in").waitFor();
    await page.goto("about:blank");
    await page.goto(link);
    await user.getByRole("heading", "This link has expired").waitFor();
  });

  test("another tenant's pages are not found", async ({ user, visit, sendOrder }) => {
    const { deliveryId } = await sendOrder();
    for (const path of [`/deliveries/${deliveryId}`, "/tenants/acme/endpoints"]) {
      await visit(path, { tenantId: "globex" });
      await user.getByRole("heading", "Not found").waitFor();
    }
  });

  test("the portal shows a loading state, keeps its data while the server is unreachable, and recovers", async ({
    page,
    user,
    visit,
    sendOrder,
  }) => {
    await sendOrder();
    await page.route("**/v1/deliveries*", () => {});
    await visit("/deliveries");
    await user.getByRole("heading", "Deliveries").waitFor();
    await user.getByRole("progressbar", "Loading").waitFor();
    await page.unrouteAll();
    await page.reload();
    await expectTexts(user.getRows("Deliveries")).toHaveLength(1);

    await page.context().setOffline(true);
    await user.waitForText("This may be out of date");
    await expectTexts(user.getRows("Deliveries")).toHaveLength(1);
    await user.followLink("Event types");
    await user.waitForText("This could not be loaded");
    await page.context().setOffline(false);
    await user.clickButton("Try again");
    await user.waitForText("An order was placed.");
  });

  test("the portal works in an iframe of a listed origin, with the configured name, color and theme", async ({
    engine,
    page,
  }) => {
    let link = "";
    const parentOrigin = await listen((_, response) => {
      response.setHeader("content-type", "text/html").end(`<iframe width="900" height="600" src="${link}"></iframe>`);
    });
    const site = await servePortal(engine, {
      portal: { name: "Initech", color: "#ffee00", frameAncestors: [parentOrigin] },
    });
    link = `${await site.createLink()}&theme=dark`;
    await page.goto(parentOrigin);
    const frame = page.frameLocator("iframe");
    const user = createUser(frame);
    await user.waitForText("Initech");
    const getButtonColor = () =>
      user.getByRole("button", "Add endpoint").evaluate((button) => getComputedStyle(button).backgroundColor);
    // A bright yellow is kept on the dark theme, and darkened under white text on the light one.
    await expect.poll(getButtonColor).toMatch(/^oklch\(0\.9\d* [\d.]+ 10\d\b/);
    await user.clickButton("Switch between light and dark");
    await expect.poll(getButtonColor).toMatch(/^oklch\(0\.5 [\d.]+ 10\d\b/);
  });
});
