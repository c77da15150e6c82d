import Database from "better-sqlite3";
import { exposeMethods } from "../../../support/remote.ts";

const connections = new Map<string, Database.Database>();

exposeMethods({
  /** The connection stays open until this process exits. */
  countRows: (path: string, table: string) =>
    connections
      .getOrInsertComputed(path, () => new Database(path))
      .prepare(`select count(*) from ${table}`)
      .pluck()
      .get(),
});
