import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";

const PHONE_WIDTH = 360;

/** Asserts that the loaded view has no axe violation, and does not overflow a phone's width. */
export async function expectAccessible(page: Page) {
  await page.locator("body:has(h1):not(:has(.skeleton))").waitFor();
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    `axe.run({ resultTypes: ["violations"], preload: false })`,
  );
  expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);

  const viewport = page.viewportSize();
  await page.setViewportSize({ width: PHONE_WIDTH, height: 720 });
  const overflowing = await page.evaluate(
    `[...document.querySelectorAll("html, .dialog-body")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.tagName)`,
  );
  expect(overflowing).toEqual([]);
  await page.setViewportSize(viewport);
}
