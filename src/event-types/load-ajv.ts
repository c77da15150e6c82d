import { createRequire } from "node:module";
import type { Ajv } from "ajv";
import type { FormatsPlugin } from "ajv-formats";

interface AjvModules {
  draft7: { Ajv: typeof Ajv };
  draft2019: { Ajv2019: typeof Ajv };
  draft2020: { Ajv2020: typeof Ajv };
  addFormats: FormatsPlugin;
}

let modules: AjvModules | undefined;

/** Asynchronous callers run this before `getAjv`, because bundlers follow `import()` and not `createRequire`. */
export async function loadAjv(): Promise<void> {
  modules ??= {
    draft7: (await import("ajv")).default,
    draft2019: (await import("ajv/dist/2019.js")).default,
    draft2020: (await import("ajv/dist/2020.js")).default,
    addFormats: (await import("ajv-formats")).default as unknown as FormatsPlugin,
  };
}

/** Loads the modules synchronously if necessary, since a synchronous SQLite transaction cannot await. */
export function getAjv(): AjvModules {
  if (modules) return modules;
  const load = createRequire(import.meta.url);
  modules = {
    draft7: load("ajv"),
    draft2019: load("ajv/dist/2019.js"),
    draft2020: load("ajv/dist/2020.js"),
    addFormats: load("ajv-formats"),
  };
  return modules;
}
