import { postgres } from "hooklane/postgres";
import { conformanceChecks, type HostUnderTest } from "hooklane/testing";
import { beforeAll, describe, test } from "vitest";
import { pgbouncerProgram, startPgBouncer } from "../../support/pgbouncer.ts";
import { createTestDatabase, postgresUrl } from "../../support/postgres.ts";
import type { Connect } from "./drivers.ts";

export function registerConformanceTests(driver: HostUnderTest) {
  for (const check of conformanceChecks(driver)) test(check.name, () => check.run());
}

export function registerPostgresConformanceTests(
  name: string,
  connect: Connect,
  { detectsEnd = true, pgbouncer = false } = {},
) {
  describe.skipIf(!postgresUrl || (pgbouncer && !pgbouncerProgram))(name, () => {
    let url: string;
    let openCount = 0;
    beforeAll(async () => {
      const database = await createTestDatabase();
      const pooler = pgbouncer ? await startPgBouncer(database.url) : undefined;
      url = (pooler ?? database).url;
      return async () => {
        await pooler?.stop();
        await database.drop();
      };
    });
    registerConformanceTests({
      dialect: "postgres",
      detectsEnd,
      async open({ connections }) {
        const connected = await connect(url, connections);
        return { ...connected, store: postgres(connected.client, { schema: `check_${openCount++}` }) };
      },
    });
  });
}
