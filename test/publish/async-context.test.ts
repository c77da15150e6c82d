import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, onTestFinished, vi } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";

onEachDatabase((test) => {
  test("shared commits, requests and listeners run outside the callers' async contexts", async ({
    open,
    database,
    receiver,
  }) => {
    const storage = new AsyncLocalStorage();
    const store = database.store();
    const hooks = await open({ store });
    for (const tenantId of ["a", "b"]) await hooks.endpoints.create({ tenantId, url: receiver.url });

    const contexts = { statement: [], request: [], listener: [] };
    const execute = store.execute.bind(store);
    const recordRequest = () => contexts.request.push(storage.getStore());
    subscribe("undici:request:create", recordRequest);
    onTestFinished(() => void unsubscribe("undici:request:create", recordRequest));
    storage.run("subscriber", () => hooks.on("delivery.delivered", () => contexts.listener.push(storage.getStore())));
    await storage.run("starter", () => hooks.start());
    vi.spyOn(store, "execute").mockImplementation((...args) => {
      contexts.statement.push(storage.getStore());
      return execute(...args);
    });

    const sendInContext = (tenantId: string) =>
      storage.run(tenantId, () => hooks.send({ tenantId, type: "t", data: {} }).then(() => storage.getStore()));
    expect(await Promise.all(["a", "b"].map(sendInContext))).toEqual(["a", "b"]);
    await expect.poll(() => contexts.listener).toHaveLength(2);
    expect({ ...contexts, statement: [...new Set(contexts.statement)] }).toEqual({
      statement: [undefined],
      request: [undefined, undefined],
      listener: [undefined, undefined],
    });
  });
});
