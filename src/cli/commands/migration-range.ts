import type { DialectName } from "../../store/bridges/bridge.ts";
import { createOptionError } from "../errors.ts";
import type { GlobalFlags } from "../flags.ts";
import { getSchemaOptions, rejectShards } from "../setup/database.ts";

export interface MigrationRangeFlags extends GlobalFlags {
  dialect?: DialectName;
  from?: number;
  to?: number;
}

/** Opens no database, and loads no driver. */
export async function renderMigrationRange(flags: MigrationRangeFlags): Promise<string> {
  const { dialect, from, to } = flags;
  if (dialect === "postgres") {
    const { renderMigrationSql } = await import("../../store/dialects/postgres/migration-script.ts");
    return renderMigrationSql({ from, to, ...getSchemaOptions(flags) });
  }
  if (dialect === undefined) throw createOptionError("--from and --to need --dialect postgres, mysql or sqlite.");
  if (flags.schema) throw createOptionError("--schema applies to PostgreSQL only.");
  rejectShards(flags.shards);
  if (dialect === "mysql")
    return (await import("../../store/dialects/mysql/migration-script.ts")).renderMigrationSql({ from, to });
  return (await import("../../store/dialects/sqlite/migration-script.ts")).renderMigrationSql({ from, to });
}
