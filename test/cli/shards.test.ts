import { describe, expect, test } from "vitest";
import { TENANTS } from "../sharding/support.ts";
import { postgresUrl, queryOnce } from "../support/postgres.ts";
import { createPostgresDatabase, createShell, startReceiver } from "./support.ts";

describe.skipIf(!postgresUrl)("with shards", () => {
  test("serve delivers, the other commands follow it, and another count is rejected", async () => {
    const [shell, receiver, url] = [createShell(), await startReceiver(), await createPostgresDatabase()];
    const service = await shell.serve("--database", url, "--shards", "3", "--allow-private");
    const { id } = await shell.addEndpoint(receiver.url, "--tenant", TENANTS[2]);
    expect((await service.post("/v1/events", { type: "order.created", data: {}, tenantId: TENANTS[2] })).status).toBe(
      202,
    );
    await shell.waitForDeliveries("delivered", 1);
    const { stdout } = await shell.run("doctor");
    expect(stdout).toContain("in 3 shards");
    expect(stdout).toContain("The stored secrets can be decrypted");
    await service.stop();

    const unsharded = shell.with({ DATABASE_URL: url });
    expect((await unsharded.run("endpoints", "get", id)).stderr).toContain("The database has 3 shard(s)");
    expect((await unsharded.run("doctor")).stdout).toContain("The database has 3 shard(s)");
    expect(await unsharded.with({ HOOKLANE_SHARDS: "3" }).runJson("endpoints", "get", id)).toMatchObject({ id });
  });

  test("migrate prints the SQL of every shard", async () => {
    const [shell, url] = [createShell(), await createPostgresDatabase()];
    await queryOnce(url, (await shell.runJson("migrate", "--dialect", "postgres", "--shards", "2")).sql);
    expect(await shell.runJson("migrate", "--check", "--database", url, "--shards", "2")).toEqual({ current: true });
  });
});

test("shards need PostgreSQL and an integer", async () => {
  const shell = createShell();
  expect((await shell.run("migrate", "--database", "hooks.db", "--shards", "2")).stderr).toContain("PostgreSQL only");
  const { stderr } = await shell.with({ HOOKLANE_SHARDS: "two" }).run("migrate", "--database", "hooks.db");
  expect(stderr).toContain('HOOKLANE_SHARDS is "two"');
});
