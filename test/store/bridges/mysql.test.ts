import { mysql } from "hooklane/mysql";
import { describe } from "vitest";
import { createMysqlDatabase, mysqlUrl } from "../../support/mysql.ts";
import { registerConformanceTests } from "./conformance.ts";
import { loadMysqlDrivers } from "./mysql-drivers.ts";

for (const [name, connect] of Object.entries(loadMysqlDrivers()))
  describe.skipIf(!mysqlUrl)(name, () => {
    registerConformanceTests({
      dialect: "mysql",
      async open({ connections }) {
        const database = await createMysqlDatabase();
        const connected = await connect(database.url, connections);
        return {
          ...connected,
          store: mysql(connected.client),
          close: () => Promise.resolve(connected.close()).then(database.drop),
        };
      },
    });
  });
