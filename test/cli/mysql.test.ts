import { describe, expect, onTestFinished, test } from "vitest";
import { createMysqlDatabase, mysqlUrl } from "../support/mysql.ts";
import { createShell, startReceiver } from "./support.ts";

describe.skipIf(!mysqlUrl)("on MySQL", () => {
  test("serve delivers, the other commands follow it, and doctor checks the server", async () => {
    const shell = createShell();
    const receiver = await startReceiver();
    const { url, drop } = await createMysqlDatabase();
    onTestFinished(drop);
    const service = await shell.serve("--database", url, "--allow-private");
    await shell.addEndpoint(receiver.url);
    expect((await service.post("/v1/events", { type: "order.created", data: {} })).status).toBe(202);
    await shell.waitForDeliveries("delivered", 1);
    const { stdout } = await shell.run("doctor");
    expect(stdout).toContain("Connected to mysql://127.0.0.1");
    expect(stdout).toContain("The schema is up to date");
    // The test server runs without durability.
    expect(stdout).toContain("innodb_flush_log_at_trx_commit is 0");
    expect(stdout).toContain("innodb_doublewrite is off");
    await service.stop();
  });
});

test("migrate prints the SQL without a database, and rejects a schema", async () => {
  const shell = createShell();
  expect((await shell.run("migrate", "--print", "--dialect", "mysql")).stdout).toContain(
    "create table if not exists hooklane_events",
  );
  const { stderr } = await shell.run("migrate", "--database", "mysql://127.0.0.1/shop", "--schema", "hooks");
  expect(stderr).toContain("PostgreSQL only");
});
