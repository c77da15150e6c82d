import { readFileSync } from "node:fs";
import { renderMigrationSql } from "hooklane/postgres";
import { expect } from "vitest";
import { CITUS_URL } from "../../support/citus.ts";
import { onPostgres, STORES } from "../../support/fixtures.ts";
import { SHARD_COUNT } from "../../support/selected-databases.ts";
import { repeatForEachSchema } from "../../support/shards.ts";

const page = readFileSync(new URL("../../../docs/upgrading.md", import.meta.url), "utf8");
const DOCUMENTED_GRANTS = String(page.match(/## Grants.*?```sql\n(.*?)```/s)?.[1]);

onPostgres((test) => {
  test.override({ isDatabaseEmpty: true });

  // Only the owner can distribute a schema, so Citus has its own test.
  test.skipIf(CITUS_URL).for([
    ["after the last migration", {}],
    ["before an upgrade", { to: 1 }],
  ])(
    "the documented grants, run %s, suffice without EXECUTE for PUBLIC",
    async ([, range], { open, database, receiver }) => {
      const role = `app_${database.location.slice(-16)}`;
      await database.query(`create role ${role} login password 'x';
      alter default privileges revoke execute on functions from public`);
      const grants = DOCUMENTED_GRANTS.replaceAll("to app;", `to ${role};`);
      await database.query(renderMigrationSql(range));
      await database.query(grants);
      await database.query(renderMigrationSql({ from: 1, shards: SHARD_COUNT }));
      // A new shard needs grants of its own.
      if (SHARD_COUNT) await database.query(repeatForEachSchema(grants));

      const url = Object.assign(new URL(database.location), { username: role, password: "x" }).href;
      const hooks = await open({ store: STORES.postgres(url) });
      await hooks.endpoints.create({ url: receiver.url });
      await database.query("alter sequence hooklane.event_seqs restart");
      await hooks.send({ type: "order.created", data: {} });
      expect(await hooks.drain()).toMatchObject({ delivered: 1 });
      expect(await hooks.health()).toMatchObject({ ok: true });
      await database.query(`drop owned by ${role}; drop role ${role}`);
    },
  );
});
