import type { EndpointInput, Hooklane, HooklaneOptions } from "hooklane";
import { createHandler, type HandlerOptions, type TokenInput } from "hooklane/http";
import { createReceiver, type TestReceiver } from "hooklane/testing";
import { type Browser, chromium, type FrameLocator, type Locator, type Page } from "playwright-core";
import { beforeAll, describe, expect, onTestFinished } from "vitest";
import * as z from "zod";
import { authority } from "../destinations/http/certificates.ts";
import { listen } from "../http/support.ts";
import { findProgram, PATH_DIRECTORIES } from "../support/daemon.ts";
import { createTestApi } from "../support/fixtures.ts";
import { createHttpsReceiver } from "./https-receiver.ts";

export const OPERATOR_KEY = "an+operator/key=for-the-portal";

/** With `PORTAL_TEST_DATABASE=postgres`, the browser tests use PostgreSQL and an HTTPS receiver instead of SQLite and HTTP. */
const usesPostgres = process.env.PORTAL_TEST_DATABASE === "postgres";

const executablePath = ["chromium", "chromium-browser"]
  .map((name) => findProgram(name, PATH_DIRECTORIES))
  .find(Boolean);

export const events = {
  "order.created": z.object({ id: z.string().describe("The order's number") }),
  "invoice.paid": z.object({ amount: z.int() }),
};

/** Serves the handler on a loopback port, mounted under a path. */
export async function servePortal(hooks: Hooklane, options: HandlerOptions = {}) {
  const handler = createHandler(hooks, {
    operatorKey: OPERATOR_KEY,
    basePath: "/app/hooks",
    portal: { name: "Shop" },
    eventTypes: { "order.created": { description: "An order was placed.", example: { id: "ord_example" } } },
    ...options,
  });
  onTestFinished(() => handler.close());
  const requestedUrls: string[] = [];
  const origin = await listen((request, response) => {
    requestedUrls.push(request.url as string);
    void handler.node(request, response);
  });
  const url = `${origin}/app/hooks/portal`;
  async function createLink(path = "/", input: TokenInput = { tenantId: "acme" }) {
    return `${url}#token=${(await handler.createToken(input)).token}&path=${encodeURIComponent(path)}`;
  }
  return { url, createLink, requestedUrls, handler };
}

/** User actions, by accessible name. An open dialog's controls are the last in the document. */
export function createUser(page: Page | FrameLocator) {
  const getByRole = (role: Parameters<Page["getByRole"]>[0], name: string) =>
    page.getByRole(role, { name, exact: true });
  const getField = (label: string) => page.getByLabel(label, { exact: true }).last();
  return {
    getByRole,
    getField,
    clickButton: (name: string) => getByRole("button", name).last().click(),
    /** Waits for the navigation to finish, because the next one may have links of the same names. */
    async followLink(name: string) {
      const link = getByRole("link", name).first();
      await link.waitFor();
      const previousMain = await page.locator("main").elementHandle();
      await link.click();
      await previousMain?.waitForElementState("hidden");
    },
    waitForText: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    getRows: (table: string) => getByRole("table", table).locator("tbody tr"),
    getFigure: (label: string) => page.locator(`.figures dt:text-is("${label}") + dd`),
    async selectMenuItem(item: string) {
      await getByRole("button", "More actions").click();
      await getByRole("menuitem", item).click();
    },
  };
}

export const expectTexts = (locator: Locator) => expect.poll(() => locator.allTextContents());

/** Every test also fails on a script error, a policy violation, an alert or a request to another host. */
async function withMonitoredPage(browser: Browser, use: (page: Page) => Promise<void>) {
  const context = await browser.newContext({ locale: "en-US", timezoneId: "Asia/Kolkata", reducedMotion: "reduce" });
  context.setDefaultTimeout(45_000);
  const pageErrors: string[] = [];
  await context.exposeFunction("reportViolation", (rule: string) => pageErrors.push(`policy: ${rule}`));
  await context.addInitScript(
    `addEventListener("securitypolicyviolation", (e) => reportViolation(e.effectiveDirective))`,
  );
  context.on("weberror", (error) => pageErrors.push(String(error.error())));
  context.on("dialog", (dialog) => dialog.dismiss().then(() => pageErrors.push(`alert: ${dialog.message()}`)));
  context.on(
    "request",
    (request) => /^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url()) || pageErrors.push(request.url()),
  );
  await use(Object.assign(await context.newPage(), { pageErrors }));
  await context.close();
  expect(pageErrors).toEqual([]);
}

async function sendOneOrder(engine: Hooklane, endpoint: EndpointInput) {
  const acme = engine.tenant("acme");
  const { id: endpointId } = await acme.endpoints.create(endpoint);
  const { id: eventId } = await acme.send({ type: "order.created", data: { id: "ord_1" } });
  await engine.drain();
  const [delivery] = (await acme.deliveries.list({ eventId })).items;
  return { endpointId, eventId, deliveryId: delivery.id };
}

function createPortalTest(browser: () => Browser) {
  return createTestApi(usesPostgres ? "postgres" : "sqlite").extend<{
    receiver: TestReceiver;
    /** Opens another instance on the database, with the events of the catalogue and the receiver's authority. */
    openEngine(options?: Partial<HooklaneOptions>): Promise<Hooklane>;
    /** Runs `action` and drains on an instance whose clock is `ageMs` in the past. */
    runInPast(ageMs: number, action: (acme: ReturnType<Hooklane["tenant"]>) => Promise<unknown>): Promise<void>;
    engine: Hooklane;
    site: Awaited<ReturnType<typeof servePortal>>;
    page: Page & { pageErrors: string[] };
    user: ReturnType<typeof createUser>;
    /** Loads a page in a new document, by default with a link for the tenant `acme`. */
    visit(path?: string, access?: TokenInput): Promise<void>;
    /** Creates an endpoint of `acme` on the receiver, and sends it one order. */
    sendOrder(endpoint?: Partial<EndpointInput>): ReturnType<typeof sendOneOrder>;
  }>({
    receiver: async ({ task: _ }, use) => {
      const receiver = await (usesPostgres ? createHttpsReceiver() : createReceiver());
      await use(receiver);
      await receiver.close();
    },
    openEngine: ({ open }, use) =>
      use((options) =>
        open({ events, worker: { poll: 50 }, network: { allowPrivate: true, ca: authority.cert }, ...options }),
      ),
    runInPast: ({ openEngine }, use) =>
      use(async (ageMs, action) => {
        const hooks = await openEngine({ clock: { offset: () => -ageMs, onAdvance: () => () => {} } });
        await action(hooks.tenant("acme"));
        await hooks.drain();
      }),
    engine: async ({ openEngine }, use) => use(await openEngine()),
    site: async ({ engine }, use) => use(await servePortal(engine)),
    page: ({ engine: _ }, use) => withMonitoredPage(browser(), use as never),
    user: ({ page }, use) => use(createUser(page)),
    visit: ({ site, page }, use) =>
      use(async (path, access) => {
        await page.goto("about:blank");
        await page.goto(await site.createLink(path, access));
      }),
    sendOrder: ({ engine, receiver }, use) =>
      use((endpoint) => sendOneOrder(engine, { url: receiver.url, ...endpoint })),
  });
}

export function describeInBrowser(suite: (test: ReturnType<typeof createPortalTest>) => void) {
  describe.skipIf(!executablePath)(
    `in Chromium, on ${usesPostgres ? "PostgreSQL" : "SQLite"}`,
    { timeout: 240_000 },
    () => {
      let browser: Browser;
      beforeAll(async () => {
        const args = ["--disable-gpu", "--disable-quic"];
        const server = await chromium.launchServer({ executablePath, args, host: "127.0.0.1" });
        // Closing waits for these pipes. Chromium's crash handlers share them, and can outlive it.
        server.process().once("exit", () => {
          for (const pipe of server.process().stdio) pipe?.destroy();
        });
        browser = await chromium.connect(server.wsEndpoint());
        return () => server.close();
      });
      suite(createPortalTest(() => browser));
    },
  );
}
