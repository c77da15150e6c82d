import { expect } from "vitest";
import { describeInBrowser, expectTexts } from "./support.ts";

const DAY = 86_400_000;
const order = { type: "order.created", data: { id: "ord" } };

describeInBrowser((test) => {
  test("dates without times select whole days for a bulk retry, which shows its count", async ({
    engine,
    page,
    user,
    receiver,
    visit,
    runInPast,
  }) => {
    receiver.replyWith(400);
    await runInPast(5 * DAY, (acme) => acme.endpoints.create({ url: receiver.url }));
    for (const days of [3, 2, 2, 1]) await runInPast(days * DAY, (acme) => acme.send(order));
    const { createdAt } = (await engine.deliveries.list()).items[1];
    const date = createdAt.toLocaleDateString("sv", { timeZone: "Asia/Kolkata" });
    await visit("/deliveries?status=failed&range=custom");
    await user.getField("From").pressSequentially("01");
    await user.clickButton("Retry failed");
    await page.locator("input[type=date]:invalid:focus").waitFor();
    expect(await page.getByRole("dialog").count()).toBe(0);

    await user.getField("From").fill(date);
    await user.getField("Until").fill(date);
    await expectTexts(user.getRows("Deliveries")).toHaveLength(2);
    await user.clickButton("Retry failed");
    await user.clickButton("Retry 2 deliveries");
    await user.waitForText("2 deliveries queued");
    expect((await engine.deliveries.list()).items.map(({ status }) => status)).toEqual([
      "failed",
      "pending",
      "pending",
      "failed",
    ]);
  });

  test("a toast is not hidden by the timer of the previous one", async ({ page, user, engine, receiver, visit }) => {
    const { id } = await engine.tenant("acme").endpoints.create({ url: receiver.url });
    await page.clock.install();
    await visit(`/endpoints/${id}`);
    await user.getByRole("button", "Pause").waitFor();
    await page.clock.pauseAt(Date.now() + 120_000);
    // Without animation frames, Preact runs a deferred effect after a fixed delay.
    await page.evaluate(() => Object.assign(globalThis, { requestAnimationFrame: () => 0 }) && undefined);
    await user.clickButton("Pause");
    await user.waitForText("Endpoint paused");
    await page.clock.runFor(4_001);
    await user.clickButton("Resume");
    await user.waitForText("Endpoint resumed");
    await page.clock.runFor(1_000);
    expect(await page.locator(".toast").allTextContents()).toEqual(["Endpoint resumed"]);
  });

  test("a double click on Retry, Cancel or Pause performs one action", async ({
    page,
    user,
    receiver,
    site,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(400);
    const { deliveryId } = await sendOrder();
    /** The second click comes after the first has replaced the button, which is the worst case. */
    async function doubleClick(name: string, replacement: string) {
      await user.clickButton(name);
      await page.getByRole("button", { name: replacement, exact: true, disabled: false }).hover();
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
    }
    await visit(`/deliveries/${deliveryId}`);
    await doubleClick("Retry", "Cancel delivery");
    await doubleClick("Cancel delivery", "Retry");
    await user.followLink(`${new URL(receiver.url).host}/`);
    await doubleClick("Pause", "Resume");
    await user.followLink("Events");
    await expectTexts(user.getRows("Events")).toHaveLength(1);
    const actions = site.requestedUrls.flatMap((url) => /\/(retry|cancel|pause|resume)$/.exec(url)?.[1] ?? []);
    expect(actions).toEqual(["retry", "cancel", "pause"]);
  });

  test("replays are listed on the event's page, and Retry failed skips a replayed event", async ({
    engine,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(400, 204, 400);
    const { eventId } = await sendOrder();
    const replayAndDrain = () => engine.events.replay(eventId).then(() => engine.drain());
    await replayAndDrain();
    await visit("/deliveries?status=failed");
    await user.clickButton("Retry failed");
    await user.waitForText("1 delivery will be skipped");
    expect(await user.getByRole("button", "Retry 0 deliveries").isDisabled()).toBe(true);
    await replayAndDrain();
    await visit(`/events/${eventId}`);
    await expectTexts(user.getRows("Deliveries").locator(".badge")).toEqual(["Failed", "Delivered", "Failed"]);
  });

  test("a delivery cancelled during its request ends in its true state", async ({ engine, user, receiver, visit }) => {
    const reply = Promise.withResolvers<number>();
    receiver.replyWith(() => reply.promise);
    const acme = engine.tenant("acme");
    await acme.endpoints.create({ url: receiver.url, timeout: "60s" });
    await acme.send(order);
    await engine.start();
    await receiver.waitFor(1);
    await visit(`/deliveries/${(await acme.deliveries.list()).items[0].id}`);
    await user.clickButton("Cancel delivery");
    await user.waitForText("Cancelling does not stop a request that has already started");
    reply.resolve(204);
    await user.waitForText("HTTP 204");
    await user.waitForText("It was delivered on");
  });

  test("the page and filters survive a reload, Back and the back link", async ({
    engine,
    page,
    user,
    visit,
    sendOrder,
  }) => {
    await sendOrder();
    await engine.tenant("acme").sendMany(Array(77).fill(order));
    await engine.drain();
    await visit("/deliveries");
    await user.getField("Status").selectOption("Delivered");
    for (let click = 0; click < 3; click++) await user.clickButton("Next");
    async function expectLastPage() {
      await user.waitForText("Page 4");
      await expectTexts(user.getRows("Deliveries")).toHaveLength(3);
      expect(await user.getField("Status").inputValue()).toBe("delivered");
    }
    await expectLastPage();
    await page.reload();
    await expectLastPage();
    await user.followLink("order.created");
    await page.goBack();
    await expectLastPage();
    await user.followLink("order.created");
    await page.reload();
    await page.locator("a.back").click();
    await expectLastPage();
  });

  test("a deleted endpoint's history stays, named as deleted, without a link or Retry", async ({
    engine,
    page,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(400);
    const { endpointId } = await sendOrder({ description: "Orders" });
    await engine.endpoints.delete(endpointId);
    await visit();
    await expectTexts(user.getFigure("Failed")).toEqual(["1"]);
    await expectTexts(user.getRows("Deliveries")).toEqual([expect.stringContaining("Deleted endpoint: Orders")]);
    await user.followLink("order.created");
    await user.waitForText("Attempt 1");
    await user.waitForText("Deleted endpoint: Orders");
    expect(await page.locator(`a[href*="${endpointId}"]`).or(user.getByRole("button", "Retry")).count()).toBe(0);
  });

  test("a retrying delivery shows its headers and a curl command, and can be retried now", async ({
    engine,
    page,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(
      { status: 503, headers: { "x-request-id": "req_1", "set-cookie": "session=cookie-value" } },
      204,
    );
    const { deliveryId, eventId } = await sendOrder({
      headers: { "x-key": "header-value" },
      retry: { delays: ["1h"] },
    });
    await visit(`/deliveries/${deliveryId}`);
    await page.getByText("Headers", { exact: true }).click();
    await user.waitForText("x-request-id: req_1");
    await page.getByText("Repeat with curl").click();
    await user.waitForText(`--header 'webhook-id: ${eventId}'`);
    expect(await page.locator("main").textContent()).not.toMatch(/cookie-value|header-value/);
    await engine.start();
    await user.clickButton("Retry now");
    await user.waitForText("It was delivered on");
  });

  test("one search box finds any id or key, and the response filter narrows the list", async ({
    engine,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(204, 422);
    await sendOrder({ types: ["order.*"] });
    const acme = engine.tenant("acme");
    const { id } = await acme.send({
      type: "order.paid",
      data: {},
      idempotencyKey: "a/b?c#d",
      correlationId: "request 7",
    });
    await acme.send({ type: "unsubscribed", data: {}, idempotencyKey: "never-sent" });
    await engine.drain();
    const [delivery] = (await acme.deliveries.list({ eventId: id })).items;
    for (const [list, searches] of [
      ["Deliveries", [id, delivery.id, " a/b?c#d "]],
      ["Events", ["request 7", "order.paid"]],
    ] as const) {
      await visit(`/${list.toLowerCase()}`);
      for (const search of searches) {
        await user.getField("Search").fill(".");
        await user.waitForText(`No ${list.toLowerCase()} match`);
        await user.getField("Search").fill(search);
        await expectTexts(user.getRows(list).getByRole("link")).toEqual(["order.paid"]);
      }
    }
    await user.followLink("Deliveries");
    await user.getField("Response").selectOption("HTTP 422");
    await expectTexts(user.getRows("Deliveries").getByRole("link")).toEqual(["order.paid"]);
    await user.getField("Search").fill("never-sent");
    await user.followLink("See what happened to it");
    await user.waitForText("Not subscribed");
  });
});
