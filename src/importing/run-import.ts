import * as z from "zod/mini";
import { recordAudit } from "../access/audit.ts";
import { HooklaneError } from "../api/errors.ts";
import type { ImportOptions, ImportReport } from "../api/importing.ts";
import type { Vault } from "../api/options.ts";
import { type Context, getContext, listShardContexts } from "../runtime/context.ts";
import { Database } from "../store/database.ts";
import { postgres } from "../store/dialects/postgres/index.ts";
import { type ImportHistory, selectImportHistory } from "../store/queries/importing/deliveries.ts";
import { SOURCE_TABLES, type SourceLayout, selectSourceColumns } from "../store/queries/importing/nestarc.ts";
import { withMethods } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { importDeliveries } from "./deliveries.ts";
import { disableRemovedEndpoints, importEndpoints } from "./endpoints.ts";
import { importEvents } from "./events.ts";
import { createEmptyReport, type ImportJob, type ImportTarget } from "./job.ts";
import { runBatches, runOptionFields } from "./run-batches.ts";
import { listShardJobs } from "./shards.ts";

const importOptions = z.strictObject({
  from: z.optional(z.custom<string | object>((value) => value !== null)),
  schema: z.optional(z.string().check(z.regex(/^[\p{L}\p{N}_ -]{1,63}$/u, "must be the name of a schema"))),
  vault: z.optional(
    z.union([z.literal("plaintext"), withMethods<Vault>("decrypt")], 'must have a decrypt method, or be "plaintext"'),
  ),
  ...runOptionFields,
});

function openSource({ db }: Context, from: string | object | undefined): Database {
  if (from !== undefined) return new Database(postgres(from, { listen: false }));
  if (db.store.dialect === "postgres") return db;
  throw new HooklaneError(
    "INVALID_OPTION",
    "Hooklane is not on PostgreSQL, so the option from must be the source database's URL.",
  );
}

async function readLayout(source: Database, schema: string | undefined): Promise<SourceLayout> {
  const columns = new Set<string>();
  for (const table of SOURCE_TABLES) {
    const tableColumns = await source.run(selectSourceColumns(schema, table));
    for (const { name } of tableColumns) columns.add(`${table}.${name}`);
    // The attempts table exists from version 0.9 on.
    if (tableColumns.length > 0 || table === "delivery_attempts") continue;
    throw new HooklaneError(
      "NOT_FOUND",
      `There is no table webhook_${table} ${schema ? `in the schema ${schema}` : "on the search path"}. ` +
        "Name the database of @nestarc/webhook with from, or its schema with schema.",
    );
  }
  return { schema, columns };
}

async function readTarget(context: Context): Promise<ImportTarget> {
  return { context, importHistory: (await context.db.run(selectImportHistory()))[0] as ImportHistory };
}

/** Each stage yields after a batch. Endpoints are imported first, so that they are older than every imported event. */
async function* importBatches(job: ImportJob): AsyncGenerator<void> {
  yield* importEndpoints(job);
  for (const shardJob of listShardJobs(job)) yield* disableRemovedEndpoints(shardJob);
  yield* importEvents(job);
  yield* importDeliveries(job);
}

export async function runImport(hooks: object, options: ImportOptions): Promise<ImportReport> {
  const context = getContext(hooks);
  const parsedOptions = parseOrThrow(importOptions, options, "INVALID_OPTION", "import options");
  const { from, schema, vault = context.config.vault, dryRun } = parsedOptions;
  await context.db.requireCurrentSchema();
  const source = openSource(context, from);
  try {
    const report = createEmptyReport(dryRun);
    const layout = await readLayout(source, schema);
    const shards = await Promise.all((await listShardContexts(context)).map(readTarget));
    if (!dryRun) await recordAudit(context, { action: "data.imported", tenant: "", targetId: null });
    const batches = importBatches({
      ...(shards[0] as ImportTarget),
      context,
      shards,
      endpointShards: new Map(),
      source,
      layout,
      vault,
      report,
      skipped: new Set(),
    });
    return await runBatches(batches, report, [report.endpoints, report.events, report.deliveries], parsedOptions);
  } finally {
    if (source !== context.db) await source.store.close();
  }
}
