import { expect } from "vitest";
import { onEachImportTarget } from "../importing/source-database.ts";
import { createShell } from "./support.ts";

onEachImportTarget((test) => {
  test("import previews, copies, and names what it rejected or skipped", async ({
    source,
    database,
    hooks,
    receiver,
  }) => {
    const shell = createShell().with({ DATABASE_URL: database.location });
    const command = ["import", ...(source.from ? ["--from", source.from] : [])];
    const { id } = await source.insertEndpoint();
    const { eventId } = await source.enqueueEvent(id);

    const dry = await shell.run(...command, "--dry-run");
    expect(dry.code).toBe(0);
    expect(dry.stdout).toMatch(/^endpoints +1 +0 +0 +0$.*url_refused .*--allow-private.*Nothing was written/ms);
    expect((await hooks.endpoints.list()).items).toEqual([]);

    expect(await shell.runJson(...command, "--allow-private")).toMatchObject({
      complete: true,
      pending: 1,
      problems: [],
    });
    await hooks.drain();
    expect(receiver.ids()).toEqual([eventId]);

    const invalidEndpoint = await source.insertEndpoint({ secret: "short" });
    expect(await shell.run(...command, "--allow-private")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`skipped ${invalidEndpoint.id}`),
    });
  });
});
