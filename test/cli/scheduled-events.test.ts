import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createInitializedShell } from "./support.ts";

test("send schedules events by flags and from a file, doctor sees no backlog, and events cancel stops one", async () => {
  const shell = await createInitializedShell();
  const { id } = await shell.runJson("send", "a", "--data", "1", "--deliver-at", "2h", "--ordering-key", "k");
  await using directory = await mkdtempDisposable(join(tmpdir(), "hooklane-"));
  const path = join(directory.path, "events.jsonl");
  const deliverAt = new Date(Date.now() + 60_000_000).toISOString();
  await writeFile(path, JSON.stringify({ type: "b", data: 2, deliverAt, orderingKey: "own" }));
  await shell.runJson("send", "--file", path, "--deliver-at", "1h", "--ordering-key", "default");
  expect(await shell.run("doctor")).toMatchObject({ code: 0, stdout: expect.stringContaining("2 scheduled") });

  expect(await shell.runJson("events", "cancel", id)).toEqual({ eventId: id, deliveriesCancelled: 0 });
  const [fromFile, fromFlags] = (await shell.runJson("events", "list")).items;
  expect(fromFile).toMatchObject({ deliverAt, orderingKey: "own", cancelledAt: null });
  expect(fromFlags).toMatchObject({ orderingKey: "k", cancelledAt: expect.any(String) });
  expect((Date.parse(fromFlags.deliverAt) - Date.parse(fromFlags.createdAt)) / 3_600_000).toBeCloseTo(2, 1);
  expect(await shell.run("send", "a", "--data", "1", "--deliver-at", "tomorrow")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--deliver-at must be a time"),
  });
});
