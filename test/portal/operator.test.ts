import { expect } from "vitest";
import { describeInBrowser, expectTexts, OPERATOR_KEY } from "./support.ts";

describeInBrowser((test) => {
  test("an operator signs in, reads the backlog, disables a tenant's endpoint and creates a link", async ({
    engine,
    site,
    page,
    user,
    receiver,
    sendOrder,
  }) => {
    receiver.replyWith(({ path }) => (path === "/down" ? 503 : 204));
    const { endpointId } = await sendOrder({ url: `${receiver.url}/down`, description: "Acme orders" });
    const globex = engine.tenant("globex");
    const publishInvoice = () => globex.send({ type: "invoice.paid", data: { amount: 1 } });
    await globex.endpoints.create({ url: receiver.url, description: "Globex invoices" });
    await publishInvoice();

    // Signs in, after one invalid key.
    await page.goto(site.url);
    await page.getByText("Sign in with a key").click();
    await user.getField("Operator key or token").fill("not the “key”");
    await user.clickButton("Sign in");
    await user.waitForText("That key was not accepted");
    await user.getField("Operator key or token").fill(` ${OPERATOR_KEY} `);
    await user.clickButton("Sign in");

    // The console shows a backlog and no worker. Both update once the worker starts.
    await user.waitForText("Events are stored, and are sent once a worker starts");
    await expectTexts(user.getFigure("Events to route")).toEqual(["1"]);
    await expectTexts(user.getFigure("Backlog")).toEqual(["2"]);
    await user.waitForText(/^Oldest \d/);
    await expectTexts(user.getFigure("Throughput")).toEqual(["0"]);
    await engine.start();
    await Promise.all(Array.from({ length: 20 }, publishInvoice));
    await expectTexts(user.getFigure("Throughput")).toEqual([expect.stringMatching(/[1-9]/)]);
    await expectTexts(user.getFigure("Delivered")).toEqual(["21"]);
    await expectTexts(user.getRows("Workers")).toEqual([expect.stringContaining(String(process.pid))]);

    // Goes from the failing endpoint to its tenant's view, and changes what only an operator may.
    await expectTexts(user.getRows("Endpoints")).toEqual([expect.stringContaining("Acme orders")]);
    await user.followLink("acme");
    await user.waitForText("Viewing acme as the operator");
    await expectTexts(user.getFigure("Delivered")).toEqual(["0"]);
    await user.followLink("Endpoints");
    await expectTexts(user.getRows("Endpoints")).toHaveLength(1);
    await user.followLink("Acme orders");
    await user.selectMenuItem("Edit");
    await page.getByText("More options").click();
    await user.getField("Timeout in seconds").fill("2.5");
    await user.clickButton("Save changes");
    await user.waitForText("Changes saved");
    await user.selectMenuItem("Disable");
    await user.clickButton("Disable endpoint");
    await user.waitForText("only the sender can enable it");
    expect(await engine.endpoints.get(endpointId)).toMatchObject({ state: "disabled", timeout: 2_500 });

    // Makes a link for the customer. The first is not shown, because the options changed during the request.
    await user.clickButton("Customer link");
    const readOnly = page.getByRole("checkbox", { name: "Read-only" });
    await readOnly.check();
    await page.route("**/tokens", (route) => readOnly.uncheck().then(() => route.continue()), { times: 1 });
    await Promise.all([page.waitForResponse("**/tokens"), user.clickButton("Create link")]);
    await user.clickButton("Create link");
    const link = (await page.getByText("#token=").textContent()) as string;
    await user.clickButton("Done");

    // Adds an endpoint for a tenant that has none.
    await user.clickButton("Open tenant");
    await expectTexts(user.getByRole("navigation", "Matching tenants").getByRole("link")).toEqual(["acme", "globex"]);
    await user.getField("Tenant ID").fill("eu/new co+100%?");
    await user.clickButton("Open");
    await user.clickButton("Add endpoint");
    await user.getField("URL").fill(receiver.url);
    await user.clickButton("Add endpoint");
    await user.waitForText("Endpoint added");
    expect((await engine.tenant("eu/new co+100%?").endpoints.list()).items).toHaveLength(1);

    await user.clickButton("Sign out");
    await user.getByRole("heading", "Sign in").waitFor();

    // The customer finds the endpoint disabled, and cannot undo that.
    await page.goto(`${link}&path=/endpoints/${endpointId}`);
    await user.waitForText("only the sender can enable it");
    expect(await user.getByRole("button", "Enable").count()).toBe(0);
    expect(await user.getByRole("button", "Open tenant").count()).toBe(0);
  });
});
