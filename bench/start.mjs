// Plain JavaScript, so that an older Node can print the version error.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";

const resolvePath = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const getModifiedAt = (file) => statSync(resolvePath(file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const runNpm = (directory, ...args) =>
  execFileSync("npm", args, { cwd: resolvePath(directory), stdio: ["ignore", 2, 2] });

if (Number.parseInt(process.versions.node, 10) < 26 || process.platform !== "linux") {
  console.error(`The benchmark needs Node 26 or later, on Linux. This is ${process.version} on ${process.platform}.`);
  process.exit(2);
}
if (getModifiedAt("node_modules/.package-lock.json") === 0) runNpm(".", "ci", "--ignore-scripts");
// Through this link, "hooklane" resolves to dist/ by the package's own exports.
if (!existsSync(resolvePath("node_modules/hooklane"))) symlinkSync("../..", resolvePath("node_modules/hooklane"));

const builtAt = getModifiedAt("../dist/index.js");
const isStale = readdirSync(resolvePath("../src"), { recursive: true }).some(
  (file) => getModifiedAt(`../src/${file}`) > builtAt,
);
if (isStale && !process.argv.includes("--no-build") && !process.argv.includes("--help")) runNpm("..", "run", "build");

await import("./main.ts");
