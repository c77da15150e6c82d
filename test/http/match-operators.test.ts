import { expect, test } from "vitest";
import { startApiWithEndpoint } from "./support.ts";

test("a tenant sets match operators, and a large number keeps its digits", async () => {
  const { acme, path } = await startApiWithEndpoint();
  const { body } = await acme(`PATCH ${path}`, {
    match: { id: JSON.rawJSON("9007199254740993"), plan: { $ne: null } },
  });
  const match = { id: { $number: "9007199254740993" }, plan: { $ne: null } };
  expect(body.match).toEqual(match);
  expect((await acme(`PATCH ${path}`, { match })).body.match).toEqual(match);
  expect((await acme(`PATCH ${path}`, { match: { id: { $in: [] } } })).status).toBe(400);
});
