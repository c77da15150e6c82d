import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");
const MANUAL_PAGES = globSync("docs/*.md", { cwd: ROOT });
const ALL_PAGES = [...MANUAL_PAGES, ...globSync(["*.md", "llms.txt", "examples/*/README.md"], { cwd: ROOT })];

function readProse(page: string): string {
  return readFileSync(join(ROOT, page), "utf8").replace(/^ *```.*?^ *```/gms, "");
}

/** As GitHub derives them from the headings. */
function listAnchors(page: string): string[] {
  const headings = readProse(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function listLinks(page: string): { target: string; anchor: string | undefined }[] {
  return [...readProse(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

test("every relative link leads to a file and a heading that exist", () => {
  const links = ALL_PAGES.flatMap((page) => listLinks(page).map((link) => ({ page, ...link })));
  expect(links.length).toBeGreaterThan(MANUAL_PAGES.length);
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(ROOT, target)) || (anchor !== undefined && !listAnchors(target).includes(anchor));
  expect(links.filter(isBroken)).toEqual([]);
});

test.for(["README.md", "llms.txt"])("%s links to every page of the manual", (index) => {
  const targets = listLinks(index).map(({ target }) => target);
  expect(MANUAL_PAGES.filter((page) => !targets.includes(page))).toEqual([]);
});
