import { expect } from "vitest";
import * as z from "zod";
import { describeInBrowser, expectTexts, servePortal } from "./support.ts";

const HOUR = 3_600_000;
const order = { type: "order.created", data: { id: "ord" } };

describeInBrowser((test) => {
  test("Failed counts the deliveries that are failed now", async ({
    engine,
    page,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    receiver.replyWith(400);
    const { deliveryId } = await sendOrder();
    await engine.tenant("acme").sendMany([order, order, order]);
    await engine.drain();
    await visit();
    await expectTexts(user.getFigure("Failed")).toEqual(["4"]);
    for (let retry = 0; retry < 2; retry++) {
      await engine.deliveries.retry(deliveryId);
      await engine.drain();
    }
    await page.reload();
    await expectTexts(user.getFigure("Failed")).toEqual(["4"]);

    receiver.replyWith(204);
    await user.getFigure("Failed").getByRole("link").click();
    await user.clickButton("Retry failed");
    await user.clickButton("Retry 4 deliveries");
    await user.waitForText("4 deliveries queued");
    await engine.drain();
    await user.followLink("Overview");
    await expectTexts(user.getFigure("Failed")).toEqual(["0"]);
    await expectTexts(user.getFigure("Delivered")).toEqual(["4"]);
  });

  test("each period's total equals its list, and the period is in the URL", async ({
    page,
    user,
    receiver,
    visit,
    runInPast,
  }) => {
    await runInPast(800 * HOUR, (acme) => acme.endpoints.create({ url: receiver.url }));
    for (const hours of [30.1 * 24, 29.8 * 24, 7.1 * 24, 6.8 * 24, 24.1, 23.5]) {
      await runInPast(Math.round(hours * HOUR), (acme) => acme.send(order));
    }
    await visit();
    for (const [period, count] of [
      ["24 hours", 1],
      ["7 days", 3],
      ["30 days", 5],
    ] as const) {
      await user.clickButton(period);
      await expectTexts(user.getFigure("Delivered")).toEqual([String(count)]);
      await user.followLink(String(count));
      await expectTexts(user.getRows("Deliveries")).toHaveLength(count);
      await page.goBack();
    }
    await page.reload();
    await user.waitForText("In the last 30 days");
  });

  test("the console's backlog includes unrouted events, and names the worker command", async ({
    engine,
    user,
    visit,
  }) => {
    await engine.tenant("acme").sendMany(Array(251).fill(order));
    await visit("/", { operator: true });
    await expectTexts(user.getFigure("Backlog")).toEqual(["251"]);
    await user.waitForText('Run "hooklane worker", or "hooklane serve" without --no-worker');
  });

  test("the operator's view of a tenant has its broadcasts and nothing of other tenants", async ({
    engine,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    await sendOrder({ description: "Acme orders" });
    const globex = engine.tenant("globex");
    const foreignEndpoint = await globex.endpoints.create({ url: receiver.url, description: "Globex orders" });
    const foreignEvent = await globex.send(order);
    await engine.broadcast({ type: "maintenance.planned", data: {} });
    await engine.drain();
    await visit("/tenants/acme/events", { operator: true });
    await expectTexts(user.getRows("Events").getByRole("link")).toEqual(["maintenance.planned", "order.created"]);
    await user.followLink("maintenance.planned");
    for (const table of ["Endpoints", "Deliveries"]) {
      await expectTexts(user.getRows(table)).toEqual([expect.stringContaining("Acme orders")]);
    }
    await user.followLink("Events");
    await user.getField("Search").fill(foreignEvent.id);
    await user.waitForText("No events match");
    await visit(`/tenants/acme/endpoints/${foreignEndpoint.id}`, { operator: true });
    await user.getByRole("heading", "Not found").waitFor();
  });

  test("the catalogue shows the fields of dates, named schemas, nullable objects and unions", async ({
    openEngine,
    page,
    user,
    receiver,
  }) => {
    const schema = z.object({
      placedAt: z.date(),
      address: z.object({ city: z.string() }).meta({ id: "Address" }),
      coupon: z.object({ percent: z.int() }).nullable(),
      payment: z.union([z.object({ last4: z.string() }), z.object({ iban: z.string() })]),
    });
    const hooks = await openEngine({ events: { "order.placed": schema } });
    const { id } = await hooks.tenant("acme").endpoints.create({ url: receiver.url });
    await hooks.start();
    const site = await servePortal(hooks, { eventTypes: {} });
    await page.goto(await site.createLink("/event-types"));
    await expectTexts(page.locator(".schema code")).toEqual([
      "placedAt",
      "address",
      "city",
      "coupon",
      "percent",
      "payment",
      "last4",
      "iban",
    ]);
    await user.waitForText("string (date-time)");
    await page.goto(await site.createLink(`/endpoints/${id}`));
    await user.clickButton("Send test");
    await user.getField("Event type").selectOption("order.placed");
    await user.clickButton("Send");
    const { data } = JSON.parse((await receiver.waitFor(1))[0].body);
    expect(schema.safeParse({ ...data, placedAt: new Date(data.placedAt) }).error).toBeUndefined();
  });
});
