import { launch, type Page } from "puppeteer-core";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished } from "vitest";
import { listen } from "../http/support.ts";
import { findProgram, PATH_DIRECTORIES } from "../support/daemon.ts";
import { createTestApi } from "../support/fixtures.ts";
import { events, servePortal } from "./support.ts";

const executablePath = findProgram("firefox-esr", PATH_DIRECTORIES);

/** Playwright needs its own patched Firefox, so this test uses WebDriver BiDi through Puppeteer. */
async function openFirefox(): Promise<Page> {
  // Puppeteer's profile disables updates and telemetry. Any remaining background request ends at this proxy.
  const proxyPort = Number(new URL(await listen((_, response) => response.writeHead(403).end())).port);
  const browser = await launch({
    browser: "firefox",
    executablePath,
    timeout: 120_000,
    extraPrefsFirefox: {
      "network.proxy.type": 1,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": proxyPort,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": proxyPort,
      "network.proxy.failover_direct": false,
      "network.proxy.allow_bypass": false,
      "network.trr.mode": 5,
      "network.dns.disablePrefetch": true,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
    },
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.setViewport({ width: 1280, height: 900 });
  page.setDefaultTimeout(45_000);
  return page;
}

/** An open dialog's controls are the last in the document. */
function createUser(page: Page) {
  const findLast = (xpath: string) => page.locator(`::-p-xpath((${xpath})[last()])`);
  return {
    click: (name: string) =>
      findLast(
        `//*[self::button or self::a or self::summary][normalize-space()="${name}" or @aria-label="${name}"][not(@aria-disabled="true")]`,
      ).click(),
    async type(label: string, text: string) {
      await findLast(`//input[@aria-label="${label}" or @id=//label[.="${label}"]/@for]`).click();
      await page.keyboard.type(text);
    },
    waitForText: (text: string) => expect.poll(() => page.evaluate("document.body.innerText")).toContain(text),
    findLast,
  };
}

const test = createTestApi("sqlite");

describe.skipIf(!executablePath)("in Firefox", { timeout: 240_000 }, () => {
  test("a customer adds an endpoint, finds a failure, retries, recovers and deletes", async ({ open, receiver }) => {
    const engine = await open({ events, worker: { poll: 50 } });
    const acme = engine.tenant("acme");
    await engine.start();
    const site = await servePortal(engine);
    const page = await openFirefox();
    const pageErrors: unknown[] = [];
    page.on("pageerror", (error) => pageErrors.push(error));
    const user = createUser(page);
    await page.goto(await site.createLink());

    await user.click("Add endpoint");
    await user.type("URL", receiver.url);
    await user.type("Description", "Orders");
    await user.click("More options");
    await user.click("Add header");
    await user.type("Name of header 1", "X-Team");
    await user.type("Value of header 1", "billing");
    await user.findLast("//button[@type='submit']").click();
    await user.click("Reveal");
    const [{ id }] = (await acme.endpoints.list()).items;
    const secret = await acme.endpoints.revealSecret(id);
    await user.waitForText(secret);
    await user.click("Copy secret");
    await user.findLast("//button[@aria-label='Copied']").wait();
    await user.click("Send test");
    await user.click("Send");
    await user.waitForText("The test was delivered");
    const { body, headers } = receiver.requests[0];
    expect(new Webhook(secret).verify(body, headers as never)).toMatchObject({ type: "webhook.test" });
    expect(headers["x-team"]).toBe("billing");
    await user.click("Done");

    receiver.replyWith({ status: 422, body: "Unknown product" });
    for (const key of ["ord_1", "ord_2"])
      await acme.send({ type: "order.created", data: { id: key }, idempotencyKey: key });
    await expect.poll(() => acme.deliveries.count({ status: "failed" })).toMatchObject({ count: 2 });
    await user.click("Deliveries");
    await user.type("Search", "ord_1");
    await user.findLast("//tbody[count(tr)=1]//a").click();
    await user.waitForText("Unknown product");
    receiver.replyWith(204);
    await user.click("Retry");
    await user.waitForText("It was delivered on");

    await user.click("Orders");
    await user.click("More actions");
    await user.click("Recover events");
    await user.click("Preview");
    await user.click("Send 1 event");
    await user.waitForText("1 event queued");
    expect((await receiver.waitFor(5))[4].body).toContain("ord_2");
    await user.click("Done");
    await user.click("Pause");
    await user.waitForText("Events keep queueing");
    await user.click("More actions");
    await user.click("Delete");
    await user.click("Delete endpoint");
    await user.waitForText("No endpoints yet");
    expect(pageErrors).toEqual([]);
  });
});
