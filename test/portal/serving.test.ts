import { expect } from "vitest";
import { onSqlite } from "../support/fixtures.ts";
import { servePortal } from "./support.ts";

onSqlite((test) => {
  test("the content security policy allows no inline code, no cross-origin resource and no cross-origin frame", async ({
    hooks,
  }) => {
    const policy = (await fetch((await servePortal(hooks)).url)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(policy).toMatch(/frame-ancestors 'self'$/);
    expect(policy).not.toMatch(/unsafe|\*|http/);
  });

  test("only its own assets are served", async ({ hooks }) => {
    const { url } = await servePortal(hooks);
    expect(await (await fetch(`${url}/assets/licences.txt`)).text()).toContain("SIL Open Font License");
    for (const path of ["assets/missing.js", "assets/constructor", "endpoints"]) {
      expect((await fetch(`${url}/${path}`)).status, path).toBe(404);
    }
  });

  test("options that would change the policy or the styles are rejected", async ({ hooks }) => {
    await expect(servePortal(hooks, { portal: { color: "red; display: none" } })).rejects.toThrow(/color.*hexadecimal/);
    for (const origin of ["*", "https://app.test; script-src *", "https://app.test/settings"]) {
      await expect(servePortal(hooks, { portal: { frameAncestors: [origin] } })).rejects.toThrow(/must be an origin/);
    }
  });
});
