import { expect, test } from "vitest";
import { createInitializedShell, startReceiver } from "./support.ts";

test("tenants are stored, found and deleted, and deletion needs --yes", async () => {
  const shell = await createInitializedShell();
  await shell.runJson("tenants", "upsert", "acme", "--name", "Acme", "--external-id", "crm-1");
  await shell.runJson("tenants", "upsert", "acme", "--reset", "name");
  expect((await shell.runJson("tenants", "--external-id", "crm-1")).items).toMatchObject([{ id: "acme", name: null }]);
  const flags = ["--tenant", "acme", "--external-id", "erp", "--state", "paused"];
  expect(await shell.addEndpoint((await startReceiver()).url, ...flags)).toMatchObject({
    externalId: "erp",
    state: "paused",
  });
  expect(await shell.run("tenants", "delete", "acme")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect(await shell.runJson("tenants", "delete", "acme", "--yes")).toMatchObject({
    complete: true,
    endpointsDeleted: 1,
  });
});

test("a stored schema rejects the invalid lines of a file, and a dry run", async () => {
  const shell = await createInitializedShell();
  await shell.runJson(
    "event-types",
    "upsert",
    "order",
    "--data-schema",
    `@${shell.write("s.json", '{"required":["id"]}')}`,
  );
  shell.write("events.jsonl", '{"type":"order","data":{}}\n{"type":"order","data":{"id":1}}\n');
  const { stdout, stderr } = await shell.run("send", "--file", "events.jsonl", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ sent: 1, bad: 1 });
  expect(stderr).toContain("data.id: is required");
  expect((await shell.run("send", "order", "--data", "{}", "--dry-run")).stderr).toContain("data.id: is required");
  expect(await shell.runJson("event-types", "archive", "order")).toMatchObject({ archived: true, validate: true });
});
