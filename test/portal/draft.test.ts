import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createDraft, diffDrafts, mergeDrafts } from "../../portal/src/endpoints/draft.ts";
import { formatList, parseList } from "../../portal/src/lib/format.ts";

test("an edit sends only what changed, so a redacted password is not saved", () => {
  const before = createDraft({ url: "https://user:***@example.test/", headers: { "x-key": "***" }, timeout: 2_500 });
  expect(diffDrafts(before, { ...before, description: " New " })).toEqual({ description: "New" });
});

test("a condition keeps its type and value through the form", async () => {
  const ambiguousValues = fc.constantFrom(
    "42",
    "true",
    "null",
    '"x"',
    " a ",
    "9007199254740993",
    "[]",
    "",
    1e21,
    '{"$ne":1}',
    "{$",
  );
  const operators = fc.constantFrom({ $in: ["a", 1, null] }, { $gt: { $number: "9007199254740993" }, $exists: true });
  const values = fc.oneof(fc.string(), fc.integer(), fc.boolean(), fc.constant(null), ambiguousValues, operators);
  const property = fc.property(values, (value) => {
    expect(diffDrafts(createDraft(), createDraft({ match: { path: value } }))).toEqual({ match: { path: value } });
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("an integer beyond 2^53 keeps its digits in a condition", () => {
  const blank = createDraft();
  const match: [string, string][] = [
    ["a", "9007199254740993"],
    ["b", '{"$in": [-9007199254740993, "9007199254740993", 0.12345678901234567]}'],
  ];
  expect(diffDrafts(blank, { ...blank, match })).toEqual({
    match: {
      a: { $number: "9007199254740993" },
      b: { $in: [{ $number: "-9007199254740993" }, "9007199254740993", 0.12345678901234566] },
    },
  });
});

test.each([false, true, "key"] as const)("ordered: %s survives the form", (ordered) => {
  const other = createDraft({ ordered: !ordered });
  expect(diffDrafts(other, createDraft({ ordered }))).toEqual({ ordered });
});

test("a merge keeps concurrent changes to other members of a destination", () => {
  const destination = { type: "rabbitmq", url: "amqps://mq.example.test", password: "***", routingKey: "base" };
  const base = createDraft({ destination });
  const local = createDraft({ destination: { ...destination, routingKey: "local" } });
  const remote = createDraft({ destination: { ...destination, exchange: "remote" } });
  expect(diffDrafts(remote, mergeDrafts(base, local, remote))).toEqual({
    destination: { ...destination, routingKey: "local", exchange: "remote" },
  });
});

test("a duplicate name or an empty list of types is rejected", () => {
  const blank = createDraft();
  const headers: [string, string][] = [
    ["a", "1"],
    ["a ", "2"],
  ];
  expect(() => diffDrafts(blank, { ...blank, headers })).toThrow("listed twice");
  expect(() => diffDrafts(blank, { ...blank, types: [] })).toThrow("at least one event type");
});

test("an endpoint that already has no types can still be edited", () => {
  const before = createDraft({ types: [] });
  expect(diffDrafts(before, { ...before, description: "New" })).toEqual({ description: "New" });
});

test("a merge keeps both sides' additions and removals, and the local value of a field that both changed", () => {
  const saved = { description: "Base", types: ["a", "b"], headers: { kept: "***", removed: "***" } };
  const base = createDraft(saved);
  const local = { ...base, description: "Local", types: ["a", "c"], headers: [base.headers[0], ["local", "1"]] };
  const remote = createDraft({
    description: "Remote",
    timeout: 1_000,
    types: ["a", "b", "d"],
    headers: { ...saved.headers, remote: "***" },
  });
  expect(diffDrafts(remote, mergeDrafts(base, local as typeof base, remote))).toEqual({
    description: "Local",
    types: ["a", "d", "c"],
    headers: { kept: "***", remote: "***", local: "1" },
  });
});

test("a list is split at any separator, and every name survives formatting and parsing", () => {
  for (const text of ["a.b c", " a.b,c, ", "a.b;\tc\r\nc", '["a.b", "c"]'])
    expect(parseList(text), text).toEqual(["a.b", "c"]);
  const property = fc.property(fc.uniqueArray(fc.string({ minLength: 1 })), (names) => {
    expect(parseList(formatList(names))).toEqual(names);
  });
  return fc.assert(property, { seed: 1, numRuns: 500 });
});
