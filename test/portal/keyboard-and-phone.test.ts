import { expect } from "vitest";
import { describeInBrowser, expectTexts } from "./support.ts";

describeInBrowser((test) => {
  test("every action works by keyboard, and an element always has the focus", async ({
    page,
    user,
    receiver,
    visit,
    sendOrder,
  }) => {
    await sendOrder({ description: "Orders" });
    const focused = page.locator(":focus");
    const pressKeys = async (...names: string[]) => {
      for (const name of names) await page.keyboard.press(name);
    };
    await visit("/endpoints");
    await user.getByRole("link", "Orders").press("Enter");
    await expectTexts(page.locator("h1:focus")).toEqual(["Orders"]);

    await pressKeys("Tab", "Tab", "Enter");
    await expectTexts(focused).toEqual(["Resume"]);
    await pressKeys("Tab", "Enter");
    await expectTexts(focused).toEqual(["Edit"]);
    await pressKeys("ArrowUp");
    await expectTexts(focused).toEqual(["Delete"]);
    await pressKeys("Home", "Enter");
    await expect.poll(() => page.locator("dialog input:focus").inputValue()).toBe(`${receiver.url}/`);
    await page.getByText("More options").press("Enter");
    await pressKeys("Tab", "Enter");
    await expect.poll(() => focused.getAttribute("aria-label")).toBe("Name of header 1");
    await pressKeys("Tab", "Tab", "Enter");
    await expectTexts(focused).toEqual(["Add header"]);
    await pressKeys("Escape");
    await expect.poll(() => focused.getAttribute("aria-label")).toBe("More actions");

    await user.getByRole("slider", "Requests over time").press("Home");
    await expectTexts(page.locator(".chart-tooltip")).toEqual([expect.stringContaining("Accepted 0")]);
    await pressKeys("End");
    await expect.poll(() => focused.getAttribute("aria-valuenow")).toBe("24");
    await user.getByRole("button", "7 days").press("Enter");
    await expect.poll(() => user.getByRole("slider", "Requests over time").getAttribute("aria-valuemax")).toBe("7");
  });

  test("no page is wider than a phone", async ({ page, receiver, visit, sendOrder }) => {
    const long = "unbroken".repeat(40);
    receiver.replyWith({ status: 500, body: long });
    const ids = await sendOrder({ url: `${receiver.url}/${long}`, description: long });
    await page.setViewportSize({ width: 360, height: 720 });
    const endpoint = `/endpoints/${ids.endpointId}`;
    const details = [endpoint, `${endpoint}?tab=settings`, `/deliveries/${ids.deliveryId}`, `/events/${ids.eventId}`];
    for (const path of ["/", "/tenants/acme", "/endpoints", "/deliveries", "/events", "/event-types", ...details]) {
      await visit(path, { operator: true });
      await page.locator("main:has(h1):not(:has(.skeleton))").waitFor();
      expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBe(360);
    }
  });
});
