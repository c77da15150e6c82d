import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { getErrorMessage } from "../../api/errors.ts";
import type { Hooklane } from "../../api/hooklane.ts";
import type { HandlerOptions } from "../../http/options.ts";
import { INTERNALS } from "../../runtime/context.ts";
import { createOptionError, summarizeError } from "../errors.ts";

interface Exports {
  hooks?: unknown;
  http?: HandlerOptions;
  default?: Exports;
}

export interface ConfigModule {
  hooks: Hooklane;
  /** The handler options that `serve` uses. */
  http: HandlerOptions | undefined;
}

export async function loadConfigModule(file: string): Promise<ConfigModule> {
  const exported = await importFile(resolve(file));
  // A CommonJS module's exports are the default, and a compiled one has its own default inside that.
  const inner = exported.default;
  const found = exported.hooks ?? inner?.hooks ?? inner?.default ?? inner;
  const hooks: unknown = await (typeof found === "function" ? found() : found);
  if (!(INTERNALS in Object(hooks))) {
    throw createOptionError(
      `${file} exports no Hooklane instance. Export what createHooklane() returns, or a function that returns it, ` +
        'as "hooks" or as the default.',
    );
  }
  return { hooks: hooks as Hooklane, http: exported.http ?? inner?.http };
}

async function importFile(path: string): Promise<Exports> {
  if (!existsSync(path)) throw createOptionError(`--config names ${path}, which does not exist.`);
  try {
    return await import(pathToFileURL(path).href);
  } catch (error) {
    const needsLoader = /^ERR_(UNKNOWN_FILE_EXTENSION|UNSUPPORTED_TYPESCRIPT_SYNTAX)$/.test(summarizeError(error).code);
    const hint = needsLoader ? ' Pass the compiled file, or install tsx and set NODE_OPTIONS="--import tsx".' : "";
    throw createOptionError(`Cannot load ${path} (${getErrorMessage(error)}).${hint}`);
  }
}
