import { DestinationError } from "hooklane";
import { rabbitmq } from "hooklane/rabbitmq";
import { sqs } from "hooklane/sqs";
import { createReceiver } from "hooklane/testing";
import { expect, onTestFinished, vi } from "vitest";
import { expectAccessible } from "./accessibility.ts";
import { describeInBrowser, expectTexts, servePortal } from "./support.ts";

describeInBrowser((test) => {
  test("order, batches, external ID and initial state are set, and an edit changes no other field", async ({
    engine,
    page,
    user,
    receiver,
    visit,
  }) => {
    await engine.tenant("acme").endpoints.create({ url: receiver.url, externalId: "taken" });
    await visit("/tenants/acme/endpoints", { operator: true });
    await user.clickButton("Add endpoint");
    await user.getField("URL").fill(receiver.url);
    expect(await user.getField("Destination").count()).toBe(0);
    await page.getByText("More options").press("Enter");
    await user.getField("Signature header prefixes").fill("webhook, svix");
    await user.getField("Order").selectOption("In order within each ordering key");
    await page.getByRole("checkbox", { name: "Send events in batches" }).press("Space");
    await page.keyboard.press("Tab");
    await page.keyboard.type("2000");
    await user.getField("Maximum wait in seconds").fill("1.001");
    await user.getField("Initial state").selectOption("Paused");
    await user.getField("External ID").fill(" taken ");
    await user.clickButton("Add endpoint");
    await user.waitForText("The external ID is already in use");
    await user.getField("External ID").fill("crm-1");
    await user.clickButton("Add endpoint");
    await user.waitForText("The maximum number of events is not valid. Enter a whole number from 1 to 1,000");
    await expectAccessible(page);
    await user.getField("Maximum events").fill("50");
    await user.clickButton("Add endpoint");
    await user.waitForText("Up to 50 events, waiting up to 1 s");
    await user.waitForText("const { events } = webhook.verify");
    const [created] = (await engine.endpoints.list({ externalId: "crm-1" })).items;
    expect(created).toMatchObject({
      state: "paused",
      ordered: "key",
      batch: { maxEvents: 50, maxWait: 1_001 },
      headerPrefixes: ["webhook", "svix"],
    });

    const before = await engine.endpoints.update(created.id, {
      match: { amount: { $gte: 10, $lt: 9_007_199_254_740_993n }, coupon: { $exists: false } },
      retry: { maxAttempts: 2 },
      metadata: { plan: "pro" },
      oauth2: { tokenUrl: `${receiver.url}/token`, clientId: "shop", clientSecret: "first", scopes: ["a,b", "c"] },
    });
    await user.waitForText("amount ≥ 10 and < 9007199254740993");
    expect(await page.locator(".notice[data-tone=warn]").count()).toBe(0);
    await user.clickButton("Edit");
    await page.getByText("More options").click();
    await user.clickButton("Add condition");
    await user.getField("Name of condition 3").fill("id");
    await user.getField("Value of condition 3").fill("{$prefix: ord_}");
    await user.clickButton("Save changes");
    await user.waitForText("is not valid JSON");
    await user.getField("Value of condition 3").fill('{"$prefix": "ord_"}');
    await user.clickButton("Save changes");
    await user.waitForText("Changes saved");
    expect(await engine.endpoints.get(created.id)).toEqual({
      ...before,
      match: { ...before.match, id: { $prefix: "ord_" } },
      version: before.version + 1,
      updatedAt: expect.any(Date),
    });
  });

  test("an OAuth 2.0 client secret is write-only, and is kept by an edit", async ({
    engine,
    page,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    const tokenServer = await createReceiver();
    onTestFinished(() => tokenServer.close());
    const body = JSON.stringify({ access_token: "access-1", token_type: "Bearer" });
    tokenServer.replyWith({ status: 200, body, headers: { "content-type": "application/json" } });
    const { endpointId } = await sendOrder();
    await visit(`/endpoints/${endpointId}?tab=settings`);
    await user.clickButton("Edit");
    await page.getByText("More options").click();
    await page.getByRole("checkbox", { name: "Authenticate with OAuth 2.0" }).check();
    // A required field that is collapsed is shown when it blocks the submission.
    await page.getByText("More options").click();
    await user.clickButton("Save changes");
    await page.locator("details input:focus").fill(`${tokenServer.url}/token`);
    await user.getField("Client ID").fill("shop");
    await user.getField("Client secret").fill(" topsecret ");
    await user.clickButton("Save changes");
    await user.waitForText(`Client shop at ${tokenServer.url}/token`);

    await user.clickButton("Edit");
    await page.getByText("More options").click();
    expect(await user.getField("Client secret").inputValue()).toBe("");
    await expectAccessible(page);
    await user.getField("Client ID").fill("other");
    await user.clickButton("Save changes");
    await user.waitForText("The client secret was saved for another server or client. Enter it again.");
    await user.getField("Client ID").fill("shop");
    await user.getField("Scopes").fill("write, read");
    await user.clickButton("Save changes");
    await user.waitForText("OAuth 2.0 scopes");
    await engine.endpoints.sendTest(endpointId);
    await engine.drain();
    expect(tokenServer.requests).toMatchObject([
      {
        headers: { authorization: `Basic ${btoa("shop:topsecret")}` },
        body: expect.stringContaining("scope=write+read"),
      },
    ]);
    expect(receiver.requests.at(-1).headers.authorization).toBe("Bearer access-1");
  });

  test("an endpoint changes between HTTP and the registered queues", async ({ openEngine, page, user, receiver }) => {
    // This instance is never started, and saving an endpoint opens no connection.
    const hooks = await openEngine({ destinations: { rabbitmq: rabbitmq(), sqs: sqs() } });
    const { id } = await hooks.tenant("acme").endpoints.create({ url: receiver.url, headers: { "x-key": "1" } });
    const { port } = new URL(receiver.url);
    await page.goto(await (await servePortal(hooks)).createLink(`/endpoints/${id}?tab=settings`));
    await user.clickButton("Edit");
    await expectTexts(user.getField("Destination").locator("option")).toEqual(["HTTP", "RabbitMQ", "Amazon SQS"]);
    await user.getField("Destination").selectOption("RabbitMQ");
    await user.waitForText("Saving removes the settings that only HTTP has: custom headers.");
    await user.getField("Broker URL").fill(`amqps://127.0.0.1:${port}/shop`);
    await user.getField("Username").fill("shop");
    await user.getField("Routing key").fill("orders");
    await user.clickButton("Save changes");
    await user.waitForText("The destination's password is required");
    await user.getField("Password").fill("topsecret");
    await expectAccessible(page);
    await user.clickButton("Save changes");
    await user.waitForText("routingKey=orders");

    await user.clickButton("Edit");
    expect(await user.getField("Password").inputValue()).toBe("");
    await user.getField("Routing key").fill("invoices");
    await user.clickButton("Save changes");
    await user.waitForText("routingKey=invoices");
    expect(await hooks.endpoints.get(id)).toMatchObject({
      headers: {},
      destination: { type: "rabbitmq", username: "shop", password: "********", routingKey: "invoices" },
    });

    await user.clickButton("Edit");
    await user.getField("Destination").selectOption("HTTP");
    await user.getField("URL").fill(`${receiver.url}/again`);
    await user.clickButton("Save changes");
    await expect.poll(() => hooks.endpoints.get(id)).toMatchObject({ destination: null, url: `${receiver.url}/again` });
  });

  test("an attempt to a queue shows its outcome, and has no curl command", async ({
    openEngine,
    page,
    user,
    receiver,
  }) => {
    const server = { host: "127.0.0.1", port: Number(new URL(receiver.url).port), usesTls: true };
    const publish = vi
      .fn()
      .mockRejectedValueOnce(new DestinationError("The queue is full.", { isPermanent: true }))
      .mockResolvedValue({ response: "message-1" });
    const memory = {
      label: "Memory",
      fields: [],
      // Like that of SQS, this address looks like an HTTP endpoint's.
      parseSettings: (values) => ({ values, url: `${receiver.url}/queue`, server }),
      load: async () => async () => ({ publish }),
    };
    const hooks = await openEngine({ destinations: { memory } });
    await hooks.tenant("acme").endpoints.create({ destination: { type: "memory" } });
    await hooks.tenant("acme").send({ type: "order.created", data: { id: "ord_1" } });
    await hooks.drain();
    const [{ id }] = (await hooks.deliveries.list()).items;
    await page.goto(await (await servePortal(hooks)).createLink(`/deliveries/${id}`));
    await user.waitForText(`Published to ${receiver.url}/queue`);
    await user.waitForText("The queue is full.");
    expect(await page.getByText("Repeat with curl").count()).toBe(0);
    await hooks.deliveries.retry(id);
    await hooks.drain();
    await page.reload();
    await expectTexts(page.locator(".attempt .badge")).toEqual(["Accepted", "Not accepted"]);
    await user.waitForText("message-1");
  });

  test("a scheduled event is shown as scheduled, and can be cancelled", async ({
    engine,
    page,
    user,
    receiver,
    visit,
  }) => {
    const acme = engine.tenant("acme");
    await acme.endpoints.create({ url: receiver.url, description: "Orders" });
    const deliverAt = new Date(Date.now() + 3_600_000);
    const { id } = await acme.send({ type: "order.created", data: { id: "ord_1" }, deliverAt, orderingKey: "cart-7" });
    await engine.drain();
    await visit("/deliveries");
    await expectTexts(user.getRows("Deliveries")).toEqual([expect.stringContaining("Scheduled")]);
    await user.followLink("order.created");
    await user.getByRole("button", "Cancel delivery").waitFor();
    expect(await user.getByRole("button", "Retry now").count()).toBe(0);
    await user.followLink("Events");
    await expectTexts(user.getRows("Events")).toEqual([expect.stringContaining("Scheduled")]);
    await user.followLink("order.created");
    await user.waitForText("cart-7");
    await user.waitForText(/^It is scheduled for \w{3} \d+, \d{4}/);
    expect(await page.locator('dt:text-is("Scheduled for") + dd time').getAttribute("datetime")).toBe(
      deliverAt.toJSON(),
    );
    await expectAccessible(page);
    await user.getByRole("button", "Cancel event").press("Enter");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await user.waitForText("Event cancelled");
    await expectTexts(page.locator(".page-head :is(.badge, button)")).toEqual(["Cancelled"]);
    expect((await acme.deliveries.list({ eventId: id })).items).toMatchObject([{ status: "cancelled" }]);
    expect(receiver.requests).toEqual([]);
  });

  test("a failed attempt names its batch, and has no curl command", async ({
    page,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(500);
    const { deliveryId } = await sendOrder({ batch: { maxEvents: 10 } });
    await visit(`/deliveries/${deliveryId}`);
    await user.waitForText(`Sent in the batch ${receiver.requests[0].headers["webhook-id"]}`);
    await user.waitForText("This endpoint receives batches");
    expect(await page.getByText("Repeat with curl").count()).toBe(0);
  });
});
