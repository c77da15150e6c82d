import type { Hooklane } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";

const WITHOUT_TEST_CLOCK = { clock: undefined };

onEachDatabase((test) => {
  test("start() warns of an earlier worker in this process on the same database", async ({ open, logs }) => {
    const previous = await open(WITHOUT_TEST_CLOCK);
    await previous.start();
    await previous.start();
    await (await open({ ...WITHOUT_TEST_CLOCK, store: sqlite(":memory:") })).start();
    expect(logs).toEqual([]);

    await (await open(WITHOUT_TEST_CLOCK)).start();
    expect(logs).toEqual([expect.stringMatching(/1 other Hooklane worker.*hot reload.*close\(\)/)]);
  });

  test("closing the previous instance first, as the docs show, leaves only the new code", async ({
    open,
    logs,
    receiver,
  }) => {
    let hooks: Hooklane | undefined;
    for (const version of [1, 2, 3]) {
      await hooks?.close();
      hooks = await open({ ...WITHOUT_TEST_CLOCK, transforms: { chat: () => ({ version }) } });
      await hooks.start();
    }
    await hooks.endpoints.create({ url: receiver.url, transform: "chat" });
    await hooks.send({ type: "order.created", data: {} });
    expect(await receiver.waitFor(1)).toMatchObject([{ body: '{"version":3}' }]);
    expect(logs).toEqual([]);
  });
});
