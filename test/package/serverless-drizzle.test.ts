import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase, postgresUrl } from "../support/postgres.ts";
import { installApp } from "./support.ts";

test.skipIf(!postgresUrl)("the serverless example delivers and retries with drain alone", async () => {
  const database = await createTestDatabase();
  onTestFinished(database.drop);
  const app = await installApp({ from: "examples/serverless-drizzle" });
  const env = { DATABASE_URL: database.url };

  await app.run(["npm", "run", "migrate"], env);
  const lines = (await app.run(["npm", "start", "--silent"], env)).trim().split("\n");

  expect(lines).toContain("a repeated order id was rolled back");
  expect(lines.filter((line) => !line.includes("rolled back"))).toEqual([
    "received order.created for 42, answered 503",
    "received order.created for 42, answered 204",
    "deliveries: delivered",
  ]);
});
