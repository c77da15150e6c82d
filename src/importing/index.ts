import type { ImportOptions, ImportReport, SvixImportOptions, SvixImportReport } from "../api/importing.ts";

/**
 * Copies endpoints, events, history and pending deliveries from the tables of `@nestarc/webhook`, which it only reads.
 * A later run imports what has changed in between. `hooks` is the result of `createHooklane`.
 */
export async function importNestarc(hooks: object, options: ImportOptions = {}): Promise<ImportReport> {
  // Loaded on demand, because it imports the PostgreSQL driver.
  const { runImport } = await import("./run-import.ts");
  return runImport(hooks, options);
}

/**
 * Copies applications, event types and endpoints, with their secrets, filters and headers, through the API of Svix. A
 * later run imports what has changed in between. `hooks` is the result of `createHooklane`.
 */
export async function importSvix(hooks: object, options: SvixImportOptions): Promise<SvixImportReport> {
  const { runSvixImport } = await import("./svix/run-import.ts");
  return runSvixImport(hooks, options);
}
