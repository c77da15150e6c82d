// Type-checks each `ts` block of the README and the docs as a module of its own, with the names in docs/samples.d.ts.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempDisposableSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** As in an ordinary strict app, which may use decorators and may have unused declarations. */
const APP_OPTIONS = {
  moduleDetection: "force",
  experimentalDecorators: true,
  erasableSyntaxOnly: false,
  verbatimModuleSyntax: false,
  noImplicitOverride: false,
  noUnusedLocals: false,
  noUnusedParameters: false,
};

/** Each sample is padded with blank lines, so that errors have the line numbers of its page. */
function extractSamples(page: string): [string, string][] {
  const text = readFileSync(page, "utf8");
  return [...text.matchAll(/^ *```(?:ts|typescript)\r?\n(.*?)^ *```/gms)].map(({ 1: code, index }) => {
    const line = text.slice(0, index).split("\n").length;
    return [`${page}.${line}.mts`, "\n".repeat(line) + code];
  });
}

const listPages = (directory: string): string[] =>
  readdirSync(directory).flatMap((name) => (name.endsWith(".md") ? join(directory, name) : []));
const samples = new Map([".", "docs"].flatMap(listPages).flatMap(extractSamples));

const config = {
  extends: resolve("tsconfig.json"),
  compilerOptions: APP_OPTIONS,
  files: [resolve("docs/samples.d.ts"), ...samples.keys()],
  include: [],
};

// Inside node_modules the samples can resolve the installed packages, and git and the linter ignore them.
using temporaryDirectory = mkdtempDisposableSync(resolve("node_modules/.samples-"));
for (const [name, text] of [...samples, ["tsconfig.json", JSON.stringify(config)] as const]) {
  const path = join(temporaryDirectory.path, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const { status, stdout } = spawnSync(
  process.execPath,
  [resolve("node_modules/typescript/bin/tsc"), "--pretty", "false"],
  {
    cwd: temporaryDirectory.path,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  },
);

console.log(stdout.replace(/\.md\.\d+\.mts/g, ".md"));
console.log(`${samples.size} samples, ${stdout.match(/\berror TS\d+:/g)?.length ?? 0} problems`);
process.exitCode = status !== 0 || samples.size === 0 ? 1 : 0;
