import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";
import { launchRemote } from "../../support/remote.ts";

onEachDatabase((test) => {
  test("two worker processes share one backlog, with nothing lost or sent twice", async ({
    hooks,
    receiver,
    database,
  }) => {
    const tenants = Array.from({ length: 20 }, (_, n) => `t${n}`);
    for (const tenantId of tenants) await hooks.endpoints.create({ tenantId, url: receiver.url, concurrency: 2 });
    const sent = await hooks.sendMany(
      tenants.flatMap((tenantId) => Array(150).fill({ tenantId, type: "t", data: {} })),
    );
    const workers = await Promise.all(
      [1, 2].map(() => launchRemote(new URL("../../chaos/worker.ts", import.meta.url))),
    );
    onTestFinished(() => Promise.all(workers.map((worker) => worker.kill())));

    // The response latency keeps the backlog from draining before both workers have requests in flight.
    receiver.replyWith(() => sleep(500, 204));
    await Promise.all(
      workers.map((worker) => worker.call("start", database.location, { shards: database.store().shardCount })),
    );
    await expect
      .poll(async () => (await hooks.health()).workers.filter(({ inFlight }) => inFlight > 0))
      .toHaveLength(2);
    receiver.replyWith(204);

    await expect.poll(async () => (await hooks.health()).backlog).toMatchObject({ unrouted: 0, pending: 0 });
    expect(receiver.ids().sort()).toEqual(sent.map(({ id }) => id).sort());
  });
});
