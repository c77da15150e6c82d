import { expect, test } from "vitest";
import { ConnectionShares } from "../../../../src/store/dialects/postgres/citus/connection-shares.ts";

test("shards whose statements block leave connections for the others, and resume in order", async () => {
  const shares = new ConnectionShares(12);
  const blocker = Promise.withResolvers<void>();
  const started = { first: [], second: [] };
  const ordinals = [...Array(20).keys()];
  const blocked = ["first", "second"].flatMap((schema) =>
    ordinals.map((ordinal) => shares.run(schema, () => started[schema].push(ordinal) && blocker.promise)),
  );
  expect([started.first.length, started.second.length]).toEqual([6, 3]);
  expect(await Promise.all(ordinals.map((ordinal) => shares.run("third", async () => ordinal)))).toEqual(ordinals);
  blocker.resolve();
  await Promise.all(blocked);
  expect(started).toEqual({ first: ordinals, second: ordinals });
});

test("a wait times out, and neither it nor a failure keeps a connection", async () => {
  const shares = new ConnectionShares(1, 1);
  const blocker = Promise.withResolvers<void>();
  const blocked = shares.run("first", () => blocker.promise);
  await expect(shares.run("first", async () => {})).rejects.toMatchObject({ code: "DATABASE_UNAVAILABLE" });
  blocker.reject(new Error("failed"));
  await expect(blocked).rejects.toThrow("failed");
  expect(await shares.run("first", async () => "done")).toBe("done");
});
