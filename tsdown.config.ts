import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { defineConfig, type UserConfig } from "tsdown";
import tsconfig from "./tsconfig.json" with { type: "json" };

/**
 * Hono and oauth4webapi are ESM only, which Jest cannot require without a flag, and Hono's Node adapter requires Hono.
 * `npm audit` cannot see a bundled copy, so SECURITY.md must list every package in these two arrays.
 */
const BUNDLED_IN_COMMONJS = ["hono", "@hono/node-server", "oauth4webapi"];
const BUNDLED_IN_PORTAL = ["preact", "@preact/signals", "@preact/signals-core", "@fontsource-variable/inter"];

const entry = Object.fromEntries(
  Object.entries(tsconfig.compilerOptions.paths).map(([name, [source]]) => [
    name.split("/")[1] ?? "index",
    source as string,
  ]),
);

function renderLicenceNotice(name: string): string {
  const { version } = JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8"));
  const file = readdirSync(`node_modules/${name}`).find((file) => file.startsWith("LICENSE"));
  return `# ${name}\n\nVersion ${version}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`;
}

function writeLicences(): void {
  const notices = [...BUNDLED_IN_COMMONJS, ...BUNDLED_IN_PORTAL].map(renderLicenceNotice);
  writeFileSync("dist/THIRD-PARTY-LICENSES.md", notices.join("\n\n"));
}

/** One chunk for the static imports of each of these entries. By default they become thirty files, which load slower. */
const codeSplitting = {
  groups: [
    { name: "basics", test: /src.receiver.index\.ts$/, priority: 2 },
    { name: "engine", test: /src.index\.ts$/, priority: 1 },
  ],
};

const matchPackage = (name: string): RegExp => new RegExp(`^${RegExp.escape(name)}(/|$)`);

const shared: UserConfig = {
  platform: "node",
  target: "node26",
  fixedExtension: false,
  dts: true,
  // Otherwise the declarations keep bare imports of these, whose types every app's compiler would then load.
  treeshake: { moduleSideEffects: [{ test: /^(zod|hono)(\/|$)/, external: true, sideEffects: false }] },
  report: false,
  checks: { legacyCjs: false, pluginTimings: false },
};

export default defineConfig([
  {
    ...shared,
    format: "esm",
    entry: { ...entry, cli: "src/cli/main.ts" },
    deps: { onlyBundle: [] },
    outputOptions: { codeSplitting },
    hooks: { "build:done": writeLicences },
  },
  // For Jest, whose own loader runs neither import() nor an ES module unless Node is given a flag.
  {
    ...shared,
    format: "cjs",
    entry,
    // The ESM build fails if it would bundle any package. Here, the declaration pass would report an allowlist as unused.
    deps: { onlyBundle: false, alwaysBundle: BUNDLED_IN_COMMONJS.map(matchPackage) },
    outputOptions: { codeSplitting, dynamicImportInCjs: false },
  },
]);
