import Sqlite from "better-sqlite3";
import { sqlite } from "hooklane/sqlite";
import { expect, onTestFinished } from "vitest";
import { Database } from "../../../../src/store/database.ts";
import { atomicQuery } from "../../../../src/store/sql/query.ts";
import { sql } from "../../../../src/store/sql/sql.ts";
import { readStep } from "../../../../src/store/sql/steps.ts";
import { onSqlite } from "../../../support/fixtures.ts";

onSqlite((test) => {
  test("the steps of a read do not see a commit that happens between them", async ({ database }) => {
    const [handle, writer] = [new Sqlite(database.location), new Sqlite(database.location)];
    onTestFinished(() => void [handle, writer].map((connection) => connection.close()));
    handle.exec("pragma journal_mode = wal; create table items (id integer); insert into items values (1)");
    handle.function("commit_item", () => writer.prepare("insert into items values (2)").run().changes);
    const query = atomicQuery(
      [readStep("counted", { total: "int", changes: "int" }, sql`select count(*), commit_item() from items`)],
      { inStep: "int", inResult: "int" },
      sql`select total as in_step, (select count(*) from items) as in_result from step.counted`,
    );
    expect(await new Database(sqlite(handle)).run(query)).toEqual([{ inStep: 1, inResult: 1 }]);
    expect(writer.prepare("select count(*) from items").pluck().get()).toBe(2);
  });
});
