import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";

test("runDetached clears every store, even when its module is first loaded inside a context", async () => {
  const storage = new AsyncLocalStorage();
  const { runDetached } = storage.run("import", () =>
    createRequire(import.meta.url)("../../src/util/async-context.ts"),
  );
  await storage.run("request", async () => {
    expect(runDetached(() => storage.getStore())).toBeUndefined();
    expect(await runDetached(() => setImmediate().then(() => storage.getStore()))).toBeUndefined();
    expect(storage.getStore()).toBe("request");
  });
});

test("a store that one callback enters does not reach the next callback", async () => {
  const storage = new AsyncLocalStorage();
  const { runDetached } = await import("../../src/util/async-context.ts");
  runDetached(() => storage.enterWith("first"));
  expect([storage.getStore(), runDetached(() => storage.getStore())]).toEqual([undefined, undefined]);
});
