import { expect } from "vitest";
import { describeInBrowser } from "./support.ts";

const CONTROLS_BY_SCOPE = {
  manage: ["Add endpoint", "Send test", "Edit endpoint"],
  secrets: ["Reveal", "Rotate"],
  admin: ["API keys", "Audit log", "View changes", "Add tenant", "Add event type", "Customer link", "Create API key"],
};

describeInBrowser((test) => {
  test.for([
    { scopes: ["read"], expected: [] },
    { scopes: ["manage"], expected: CONTROLS_BY_SCOPE.manage },
    { scopes: ["read", "secrets"], expected: CONTROLS_BY_SCOPE.secrets },
    { scopes: ["admin"], expected: Object.values(CONTROLS_BY_SCOPE).flat() },
  ])(
    "an API key with $scopes sees only the controls that it may use",
    async ({ scopes, expected }, { engine, site, page, user, sendOrder }) => {
      const { endpointId } = await sendOrder();
      await engine.tenants.upsert({ id: "acme", name: "Acme Inc." });
      const { key } = await engine.apiKeys.create({ name: "limited", scopes });
      const forbiddenUrls: string[] = [];
      page.on("response", (response) => response.status() === 403 && forbiddenUrls.push(response.url()));

      const visibleControls = new Set<string>();
      for (const [path, text] of [
        ["/endpoints", "127.0.0.1"],
        [`/endpoints/${endpointId}?tab=settings`, "Signing secret"],
        ["/tenants", "Acme Inc."],
        ["/event-types", "order.created"],
        ["/tenants/acme/settings", "Acme Inc."],
      ]) {
        await page.goto("about:blank");
        await page.goto(`${site.url}#token=${key}&path=${encodeURIComponent(path)}`);
        await user.waitForText(text);
        for (const name of await page.locator("button, a").allInnerTexts()) {
          visibleControls.add(name.trim() === "Edit" && path.startsWith("/endpoints") ? "Edit endpoint" : name.trim());
        }
      }
      const allControls = Object.values(CONTROLS_BY_SCOPE).flat();
      expect(allControls.filter((name) => visibleControls.has(name))).toEqual(expected);
      expect(forbiddenUrls).toEqual([]);
    },
  );
});
