import { Hono } from "hono";
import { html } from "hono/html";
import { ASSETS, SCRIPT, STYLESHEET } from "./assets.generated.ts";
import type { PortalOptions } from "./options.ts";

export { type PortalOptions, portalOptionsSchema } from "./options.ts";

function buildContentSecurityPolicy(frameAncestors: readonly string[]): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    // With no Trusted Types policy allowed, the browser rejects strings assigned to `innerHTML` and other DOM sinks.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
    ["frame-ancestors 'self'", ...frameAncestors].join(" "),
  ].join("; ");
}

function renderPage({ name = "", color = "" }: PortalOptions, assets: string): ReturnType<typeof html> {
  return html`<!doctype html>
<html lang="en" data-name="${name}" data-color="${color}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>${name} Webhooks</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${assets}/${STYLESHEET}">
<script type="module" src="${assets}/${SCRIPT}"></script>
</head>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>`;
}

/** Serves the page and its assets, mounted at `/portal` beside `/v1`. They contain no data, so they need no token. */
export function createPortalRoutes(options: PortalOptions = {}): Hono {
  const headers = {
    "content-security-policy": buildContentSecurityPolicy(options.frameAncestors ?? []),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
  };
  return new Hono()
    .get("/assets/:name", (c) => {
      const asset = ASSETS.get(c.req.param("name"));
      if (!asset) return c.notFound();
      return c.body(Buffer.from(asset.base64, "base64"), 200, {
        "content-type": asset.type,
        "x-content-type-options": "nosniff",
        "cache-control": "public, max-age=31536000, immutable",
      });
    })
    .get("/*", (c) => {
      // Asset URLs are relative because a proxy may hide the mount path. Frameworks differ on the trailing slash.
      const slash = /\/portal(\/?)$/.exec(new URL(c.req.url).pathname)?.[1];
      if (slash === undefined) return c.notFound();
      return c.html(renderPage(options, slash ? "assets" : "portal/assets"), 200, headers);
    });
}
