import { createVerifier } from "hooklane/receiver";
import type { Route } from "playwright-core";
import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { describeInBrowser, expectTexts } from "./support.ts";

describeInBrowser((test) => {
  test("a customer adds, tests and edits an endpoint, and retries and recovers its deliveries", async ({
    engine,
    page,
    user,
    receiver,
    visit,
  }) => {
    const acme = engine.tenant("acme");
    const publishOrder = (id: string) => acme.send({ type: "order.created", data: { id }, correlationId: id });
    const verifyLastRequest = (secret: string) => {
      const { body, headers } = receiver.requests.at(-1) as { body: string; headers: never };
      return new Webhook(secret).verify(body, headers);
    };
    const readDisplayedSecret = async () => (await page.getByText(/^whsec_[\w+/=]+$/).textContent()) as string;
    await engine.start();
    await visit();

    // Reads the catalogue.
    await user.waitForText("No endpoints yet");
    await user.followLink("Event types");
    await page.getByRole("link", { name: "order.created" }).click();
    await user.waitForText("The order's number");
    await user.waitForText("ord_example");

    // Adds an endpoint, after one invalid input.
    await user.followLink("Endpoints");
    await user.clickButton("Add endpoint");
    await user.getField("URL").fill("ftp://127.0.0.1/hooks");
    await user.getField("Description").fill("Orders");
    await user.getField("Only the types I choose").check();
    await page.getByRole("checkbox", { name: "order.created" }).check();
    await page.getByText("More options").click();
    await user.clickButton("Add header");
    await user.getField("Name of header 1").fill("X-Team");
    await user.getField("Value of header 1").fill("billing");
    await user.clickButton("Add endpoint");
    await expectTexts(page.getByRole("alert")).toEqual([expect.stringMatching(/http/i)]);
    await user.getField("URL").fill(` ${receiver.url}/hooks `);
    await user.clickButton("Add endpoint");
    await user.waitForText("Endpoint added");
    expect((await acme.endpoints.list()).items).toMatchObject([
      { url: `${receiver.url}/hooks`, types: ["order.created"] },
    ]);

    // Reveals the secret, and verifies a test event with it.
    await user.clickButton("Reveal");
    const firstSecret = await readDisplayedSecret();
    await user.clickButton("Send test");
    await user.getField("Event type").selectOption("order.created");
    await user.clickButton("Send");
    await user.waitForText("The test was delivered");
    expect(verifyLastRequest(firstSecret)).toMatchObject({ data: { id: "ord_example" } });
    await user.clickButton("Done");

    // Rotates the secret, and renames the endpoint.
    await user.clickButton("Rotate");
    await user.clickButton("Rotate secret");
    await user.waitForText("The previous secret also signs until");
    const secondSecret = await readDisplayedSecret();
    expect(secondSecret).not.toBe(firstSecret);
    await user.clickButton("Edit");
    await user.getField("Description").fill("Order service");
    await user.clickButton("Save changes");
    await user.getByRole("heading", "Order service").waitFor();

    // Waits for new deliveries to appear in the list.
    await user.followLink("Deliveries");
    await expectTexts(user.getRows("Deliveries")).toHaveLength(1);
    receiver.replyWith({ status: 422, body: "Unknown product" });
    await publishOrder("ord_1");
    await publishOrder("ord_2");
    await expectTexts(user.getRows("Deliveries").filter({ hasText: "Failed" })).toHaveLength(2);
    expect(verifyLastRequest(secondSecret)).toMatchObject({ type: "order.created" });
    expect(receiver.requests.at(-1)?.headers["x-team"]).toBe("billing");

    // Finds one failed delivery, opens it and retries it.
    await user.getField("Search").fill(" ord_1 ");
    await expectTexts(user.getRows("Deliveries")).toHaveLength(1);
    await user.followLink("order.created");
    await user.waitForText(/It failed on .*: attempt 1 was answered with 422/);
    await expectTexts(user.getByRole("figure", "Request body")).toEqual([expect.stringContaining('"id": "ord_1"')]);
    await expectTexts(user.getByRole("figure", "Response body").locator("pre")).toEqual(["Unknown product"]);
    receiver.replyWith(204);
    await user.clickButton("Retry");
    await user.waitForText("It was delivered on");
    await user.waitForText("Attempt 2");

    // Recovers the other failed delivery, after a preview.
    await user.followLink("Order service");
    await user.selectMenuItem("Recover events");
    await user.clickButton("Preview");
    await user.waitForText("1 event is missing");
    expect(receiver.requests).toHaveLength(4);
    await user.clickButton("Send 1 event");
    await user.waitForText("1 event queued");
    expect((await receiver.waitFor(5))[4].body).toContain("ord_2");
    await user.clickButton("Done");
    await expectTexts(user.getFigure("Delivered")).toEqual(["3"]);
    await expectTexts(user.getFigure("Success rate")).toEqual(["60%"]);

    // Pauses the endpoint, reads why an event is held, and resumes the endpoint.
    await user.clickButton("Pause");
    await user.waitForText("Events keep queueing");
    const held = await publishOrder("ord_3");
    await user.followLink("Events");
    await user.getRows("Events").filter({ hasText: held.id }).getByRole("link").click();
    await user.waitForText("It is held: the endpoint was paused");
    expect(receiver.ids()).not.toContain(held.id);
    await user.followLink("Endpoints");
    await user.followLink("Order service");
    await user.clickButton("Resume");
    expect((await receiver.waitFor(6))[5].id).toBe(held.id);

    await user.selectMenuItem("Delete");
    await user.clickButton("Delete endpoint");
    await user.waitForText("No endpoints yet");
    expect((await acme.endpoints.list()).items).toEqual([]);
  });

  test("pages through failures, retries them all, and replays an event", async ({
    engine,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(400);
    await sendOrder();
    await engine
      .tenant("acme")
      .sendMany(Array.from({ length: 29 }, () => ({ type: "invoice.paid", data: { amount: 1 } })));
    await engine.drain();
    await visit("/deliveries");
    await user.getField("Status").selectOption("Failed");
    await expectTexts(user.getRows("Deliveries")).toHaveLength(25);
    await user.clickButton("Next");
    await expectTexts(user.getRows("Deliveries")).toHaveLength(5);

    await user.getField("Search").fill("invoice.paid");
    await user.waitForText("Page 1");
    await user.clickButton("Retry failed");
    await user.clickButton("Retry 29 deliveries");
    await user.waitForText("29 deliveries queued");
    await user.waitForText("No deliveries match");
    expect((await engine.deliveries.list({ status: "failed" })).items).toMatchObject([{ eventType: "order.created" }]);

    await user.followLink("Events");
    await user.getField("Search").fill("order.created");
    await user.followLink("order.created");
    await user.clickButton("Replay");
    await user.clickButton("Replay event");
    await user.waitForText("1 delivery queued");
    await user.followLink("Deliveries");
    await user.followLink("order.created");
    await user.clickButton("Cancel delivery");
    await user.waitForText("It was cancelled");
  });

  test("a search keeps what is typed before the next frame", async ({ page, user, visit }) => {
    await visit("/endpoints");
    await user.waitForText("No endpoints yet");
    await page.evaluate(`new MutationObserver((_, observer) => {
      const box = document.querySelector("input[aria-label=Search]");
      if (!box) return;
      observer.disconnect();
      box.value = "order.created";
      box.dispatchEvent(new Event("input"));
    }).observe(document.body, { childList: true, subtree: true })`);
    await user.followLink("Events");
    await expect.poll(() => page.url()).toContain("q=order.created");
  });

  test("a checked type stays checked while a longer name is typed", async ({ engine, user, visit, sendOrder }) => {
    const { endpointId } = await sendOrder({ types: ["order.created"] });
    await visit(`/endpoints/${endpointId}`);
    await user.selectMenuItem("Edit");
    await user.getField("Other types").pressSequentially("order.created.v2");
    await user.clickButton("Save changes");
    await user.waitForText("Changes saved");
    expect((await engine.endpoints.get(endpointId))?.types).toEqual(["order.created", "order.created.v2"]);
  });

  test.for([
    ["http://127.0.0.1/hooks", "Endpoint added"],
    ["ftp://127.0.0.1/hooks", "does not start with https://"],
  ] as const)("a slow save of %s does not affect the next dialog", async ([url, outcome], { page, user, visit }) => {
    await visit("/endpoints");
    const interceptedRoute = new Promise<Route>((resolve) => page.route("**/v1/endpoints", resolve, { times: 1 }));
    await user.clickButton("Add endpoint");
    await user.getField("URL").fill(url);
    await user.clickButton("Add endpoint");
    const saveRequest = await interceptedRoute;
    await user.clickButton("Cancel");
    await user.clickButton("Add endpoint");
    await user.getField("Description").fill("Half typed");
    await saveRequest.continue();
    await user.waitForText(outcome);
    expect(await user.getField("Description").inputValue()).toBe("Half typed");
    expect(page.url()).not.toContain("tab=settings");
  });

  test("a custom range is read in the customer's time zone", async ({ user, visit, sendOrder }) => {
    await sendOrder();
    const formatKolkataTime = (minutes: number) =>
      new Date(Date.now() + (330 + minutes) * 60_000).toISOString().slice(0, 16);
    await visit("/deliveries");
    await user.getField("Time").selectOption("Custom range");
    const setStart = async (minutes: number) => {
      const [date, time] = formatKolkataTime(minutes).split("T");
      await user.getField("From").fill(date);
      await user.getField("From time").fill(time);
    };
    await setStart(30);
    await user.waitForText("No deliveries match");
    await setStart(-30);
    await expectTexts(user.getRows("Deliveries")).toHaveLength(1);
  });

  test("a customer verifies an endpoint, once it responds to the challenge", async ({
    engine,
    user,
    receiver,
    visit,
  }) => {
    const { id, secret } = await engine
      .tenant("acme")
      .endpoints.create({ url: receiver.url, requireVerification: true });
    await visit(`/endpoints/${id}`);
    await user.clickButton("Verify");
    await user.waitForText("Not verified.");
    const verifier = createVerifier({ secrets: [secret] });
    receiver.replyWith(({ body, headers }) => ({
      status: 200,
      headers: verifier.verifySignature(body, headers).responseHeaders,
    }));
    await user.clickButton("Verify");
    await user.getByRole("button", "Pause").waitFor();
  });
});
