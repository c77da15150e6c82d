import { expect } from "vitest";
import { onSqlite } from "../../support/fixtures.ts";

const createList = (length, createItem) => Array.from({ length }, (_, index) => createItem(index));
const createMatch = (length, value) => Object.fromEntries(createList(length, (index) => [`path${index}`, value]));

onSqlite((test) => {
  test.for([
    ["has 9 wildcards; the maximum is 8", { types: ["a", "*".repeat(9)] }],
    ["has 201 entries with a wildcard; the maximum is 200", { types: createList(201, (index) => `t${index}.*`) }],
    ["bytes as JSON; the maximum is 65536", { types: createList(1_000, (index) => `${index}`.padEnd(80, "x")) }],
    ["has 33 paths; the maximum is 32", { match: createMatch(33, 1) }],
    ["bytes as JSON; the maximum is 16384", { match: createMatch(5, "x".repeat(4_000)) }],
  ])("an oversized subscription is rejected with: %s", async ([message, fields], { hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    const error = { code: "INVALID_INPUT", message: expect.stringContaining(message) };
    await expect(hooks.endpoints.create({ url: receiver.url, ...fields })).rejects.toMatchObject(error);
    await expect(hooks.endpoints.update(id, fields)).rejects.toMatchObject(error);
  });

  test("a subscription at the limits is accepted and matched", async ({ hooks, receiver }) => {
    const types = createList(1_000, (index) =>
      index < 200 ? `${"*.".repeat(8)}${index}` : `${index}`.padEnd(60, "x"),
    );
    await hooks.endpoints.create({ url: receiver.url, types, match: createMatch(32, 1) });
    await hooks.send({ type: "a.b.c.d.e.f.g.h.199", data: createMatch(32, 1) });
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
  });

  test("an endpoint that was stored beyond a limit can be updated, and still gets its events", async ({
    hooks,
    receiver,
    database,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    const types = ["*".repeat(100)];
    await database.query(
      `update hooklane.revisions set subscription = '${JSON.stringify({ types, channels: [], match: null })}'`,
    );
    expect(await hooks.endpoints.update(id, { description: "Updated" })).toMatchObject({ types });
    await hooks.send({ type: "t", data: {} });
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
  });
});
