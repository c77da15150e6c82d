import { expect, test } from "vitest";
import { startApiWithEndpoint } from "./support.ts";

test("a tenant sets and resets successStatuses", async () => {
  const { acme, path } = await startApiWithEndpoint();
  expect((await acme(`PATCH ${path}`, { successStatuses: [302] })).body).toMatchObject({ successStatuses: [302] });
  expect((await acme(`GET ${path}`)).body).toMatchObject({ successStatuses: [302] });
  expect((await acme(`PATCH ${path}`, { successStatuses: [600] })).status).toBe(400);
  expect((await acme(`PATCH ${path}`, { successStatuses: null })).body.successStatuses).toEqual([]);
});
