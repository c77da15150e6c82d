import { rawJson } from "hooklane";
import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";

onEachDatabase((test) => {
  test("operators decide routing and replay, and explain names the one that failed", async ({ hooks, receiver }) => {
    const match = { id: { $gt: 9007199254740992n }, "user.region": { $in: ["eu", "uk"] } };
    const endpoint = await hooks.endpoints.create({ url: receiver.url, match });
    expect((await hooks.endpoints.get(endpoint.id)).match).toEqual({
      ...match,
      id: { $gt: { $number: "9007199254740992" } },
    });
    const bodies = ['{"id":9007199254740993,"user":{"region":"uk"}}', '{"id":9007199254740992}', '{"id":1e20}'];
    const events = await hooks.sendMany(bodies.map((json) => ({ type: "a", data: rawJson(json) })));
    await hooks.drain();
    expect(receiver.ids()).toEqual([events[0].id]);
    const explain = async ({ id }) => (await hooks.events.explain(id)).items[0].message;
    expect(await explain(events[1])).toBe(`Its data did not satisfy the endpoint's $gt condition at "id".`);
    expect(await explain(events[2])).toContain(`no value at "user.region", which the endpoint's $in`);
    const replays = await Promise.all(events.map(({ id }) => hooks.events.replay(id)));
    expect(replays.map(({ deliveriesCreated }) => deliveriesCreated)).toEqual([1, 0, 0]);
  });
});
