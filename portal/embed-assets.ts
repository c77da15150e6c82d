import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { basename, dirname, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Plugin } from "vite";

const CONTENT_TYPES: Readonly<Record<string, string>> = {
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".woff2": "font/woff2",
};

/** Their licences require the notice in every copy. */
const BUNDLED_PACKAGES = ["preact", "@preact/signals", "@preact/signals-core", "@fontsource-variable/inter"];

function readLicences(): string {
  const readLicence = (name: string): string =>
    readFileSync(join(dirname(findPackageJSON(name, import.meta.url) as string), "LICENSE"), "utf8");
  return BUNDLED_PACKAGES.map((name) => `${name}\n\n${readLicence(name)}`).join("\n\n");
}

function renderModule(files: ReadonlyMap<string, string | Uint8Array>): string {
  const findAssetName = (extension: string): string =>
    JSON.stringify([...files.keys()].find((name) => extname(name) === extension));
  const entries = [...files].map(([name, content]) => [
    name,
    { type: CONTENT_TYPES[extname(name)], base64: Buffer.from(content).toString("base64") },
  ]);
  return `// Written by "npm run build:portal" from portal/. Do not edit.
export const SCRIPT: string = ${findAssetName(".js")};
export const STYLESHEET: string = ${findAssetName(".css")};
export const ASSETS: ReadonlyMap<string, { type: string; base64: string }> = new Map(${JSON.stringify(entries)});
`;
}

/** Writes the build as a module, because asset files are lost when an app bundles the package. */
export function embedAssets(target: URL): Plugin {
  return {
    name: "embed-assets",
    enforce: "post",
    generateBundle(_options, bundle): void {
      const files = new Map<string, string | Uint8Array>([["licences.txt", readLicences()]]);
      for (const file of Object.values(bundle)) {
        files.set(basename(file.fileName), file.type === "chunk" ? file.code : file.source);
      }
      // The rename is atomic, so a running test never imports a partial file.
      const temporaryPath = `${fileURLToPath(target)}.${process.pid}`;
      writeFileSync(temporaryPath, renderModule(files));
      renameSync(temporaryPath, target);
    },
  };
}
