import { expect } from "vitest";
import { describeInBrowser, expectTexts } from "./support.ts";

const HOUR = 3_600_000;
const order = { type: "order.created", data: { id: "ord" } };

describeInBrowser((test) => {
  test("each old secret shows its own deadline, and a revealed secret is never stale", async ({
    engine,
    page,
    user,
    visit,
    sendOrder,
  }) => {
    const { endpointId } = await sendOrder();
    await engine.endpoints.rotateSecret(endpointId, { overlap: "7d" });
    const rotated = await engine.endpoints.rotateSecret(endpointId, { overlap: "1h" });
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await visit(`/endpoints/${endpointId}?tab=settings`);
    for (const [text, hours] of [
      ["The previous secret", 1],
      ["An earlier secret", 168],
    ] as const) {
      const deadline = await page.getByText(text).locator("time").getAttribute("datetime");
      expect(Math.round((Date.parse(deadline as string) - Date.now()) / HOUR)).toBe(hours);
    }
    await user.clickButton("Reveal");
    await user.waitForText(rotated.secret);

    // With polling blocked, the page cannot learn of the revocation before the click.
    await page.route(`**/endpoints/${endpointId}`, (route) => route.abort());
    const { secret } = await engine.endpoints.rotateSecret(endpointId, { revoke: true });
    await user.clickButton("Copy secret");
    await expect.poll(() => page.evaluate("navigator.clipboard.readText()")).toBe(secret);
    await page.unrouteAll();
    await user.waitForText(secret);
  });

  test("Enable leads to a recovery from when the endpoint was disabled", async ({
    engine,
    page,
    user,
    receiver,
    visit,
    runInPast,
  }) => {
    receiver.replyWith({ status: 410, body: "Account closed" }, 204);
    await runInPast(72 * HOUR, (acme) => acme.endpoints.create({ url: receiver.url }).then(() => acme.send(order)));
    await runInPast(48 * HOUR, (acme) => acme.sendMany(Array(6).fill(order)));
    await visit();
    await user.followLink("Review");
    await expectTexts(page.locator(".notice dt")).toEqual(["Disabled since", "Last response", "Waiting", "Missing"]);
    for (const text of ["HTTP 410", "Account closed", "7 events"]) await user.waitForText(text);
    await user.clickButton("Enable");
    await user.waitForText("7 events are missing");

    // The same range is the default when the dialog is opened later.
    await page.reload();
    await user.selectMenuItem("Recover events");
    await user.clickButton("Preview");
    await user.clickButton("Send 7 events");
    await user.waitForText("7 events queued");
    await engine.drain();
    expect(receiver.requests).toHaveLength(8);
  });

  test("a recovery sends the previewed range, whose last minute is included", async ({
    engine,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(400);
    const { endpointId } = await sendOrder();
    const { createdAt } = (await engine.events.list()).items[0];
    const [date, time] = createdAt.toLocaleString("sv", { timeZone: "Asia/Kolkata" }).slice(0, 16).split(" ");
    await visit(`/endpoints/${endpointId}`);
    await user.selectMenuItem("Recover events");
    await user.getField("Published in").selectOption("Custom range");
    await user.getField("Until").fill(date);
    await user.getField("Until time").fill(time);
    await user.clickButton("Preview");
    await user.waitForText("1 event is missing");

    await user.getField("Published in").selectOption("Last hour");
    await user.clickButton("Preview");
    await user.waitForText("1 event is missing");
    await engine.tenant("acme").sendMany([order, order]);
    await engine.drain();
    await user.clickButton("Send 1 event");
    await user.waitForText("1 event queued");
    expect(await engine.deliveries.count({ status: "pending" })).toMatchObject({ count: 1 });
  });

  test("a failing endpoint shows the time of its first failure, its last response, its backlog and its next request", async ({
    engine,
    openEngine,
    page,
    user,
    receiver,
    visit,
  }) => {
    receiver.replyWith({ status: 503, body: "Upstream is down" });
    const clock = { offset: () => -HOUR, onAdvance: () => () => {} };
    const past = await openEngine({ clock, breaker: { failures: 1 }, retry: { delays: ["3h"], jitter: false } });
    const { id } = await past.tenant("acme").endpoints.create({ url: receiver.url });
    await past.tenant("acme").send(order);
    await past.drain();
    const [delivery] = (await engine.deliveries.list()).items;
    const getProperty = (label: string) => page.locator(`.notice dt:text-is("${label}") + dd`);
    await visit(`/endpoints/${id}`);
    expect(await getProperty("Next request").locator("time").getAttribute("datetime")).toBe(
      delivery.nextAttemptAt?.toJSON(),
    );
    await expectTexts(getProperty("Waiting")).toEqual(["1 delivery"]);
    await getProperty("Failing since").waitFor();

    // Newer deliveries without an attempt do not hide the last response.
    await engine.endpoints.pause(id);
    await engine.tenant("acme").sendMany(Array(12).fill(order));
    await engine.drain();
    await page.reload();
    await expectTexts(getProperty("Last response")).toEqual([expect.stringMatching(/^HTTP 503.*Upstream is down$/)]);
    await expectTexts(getProperty("Waiting")).toEqual(["13 deliveries"]);
    await user.getByRole("button", "Resume").waitFor();
  });

  test("with 300 endpoints, the last is named, flagged and searchable, and no page loads them all", async ({
    engine,
    page,
    user,
    receiver,
    site,
    visit,
    sendOrder,
  }) => {
    for (let index = 0; index < 299; index++)
      await engine.tenant("acme").endpoints.create({ url: receiver.url, types: ["invoice.paid"] });
    receiver.replyWith(400);
    await sendOrder({ description: "Warehouse" });
    await visit();
    await user.waitForText("Warehouse is failing");
    await expectTexts(user.getRows("Deliveries")).toEqual([expect.stringContaining("Warehouse")]);
    await user.followLink("Endpoints");
    await user.getField("Search").fill("wareh");
    await expectTexts(user.getRows("Endpoints").getByRole("link")).toEqual(["Warehouse"]);
    await user.followLink("Deliveries");
    await user.clickButton("Endpoint: Any endpoint");
    await user.getField("Find an endpoint").fill("wareh");
    await page.getByRole("button", { name: "Warehouse" }).click();
    await user.getByRole("button", "Endpoint: Warehouse").waitFor();
    await expectTexts(user.getRows("Deliveries")).toHaveLength(1);
    const limits = site.requestedUrls.flatMap((url) => /\/endpoints\?.*limit=(\d+)/.exec(url)?.[1] ?? []);
    expect(Math.max(...limits.map(Number))).toBe(25);
  });
});
