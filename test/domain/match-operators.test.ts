import { expect, test } from "vitest";
import { findUnmatchedPath } from "../../src/domain/match.ts";
import { subscribedMatch } from "../../src/endpoints/subscription-input.ts";
import { parseExact } from "../../src/util/json/parse.ts";
import { parseOrThrow } from "../../src/validation/parse.ts";
import { SubscriptionSet } from "../../src/worker/routing/subscription-set.ts";

const parseMatch = (match) => parseOrThrow(subscribedMatch, match, "INVALID_INPUT", "match");
const toSubscription = (condition) => ({ types: ["*"], channels: [], match: parseMatch({ v: condition }) });
const toData = (json) => parseExact(json === undefined ? "{}" : `{"v":${json}}`);
const EVENT = { type: "a", channels: [], endpointIds: null };

/** A condition, the JSON values that satisfy it, and those that do not. Undefined is a missing path. */
const CASES = [
  [{ $in: ["a", 1, null] }, ['"a"', "1.0", "null"], ['"1"', "true", '["a"]', undefined]],
  [{ $ne: "a" }, ['"b"', "null", "{}", undefined], ['"a"']],
  [{ $ne: null }, ["0", undefined], ["null"]],
  [{ $exists: true }, ["null", "false"], [undefined]],
  [{ $exists: false }, [undefined], ["null"]],
  [
    { $gt: 1, $lte: 2 },
    ["1.5", "2", "1.00000000000000000001"],
    ["1", "2.00000000000000000001", '"2"', "[2]", undefined],
  ],
  [{ $gte: 0 }, ["0", "-0", "1e999"], ["-1e-999", "null", "false", '""']],
  [{ $gte: "2027-01-01", $lt: "2027-02" }, ['"2027-01-31T10:00:00Z"'], ['"2027-02-01"', "2027"]],
  [
    { $prefix: "eu-", $ne: "eu-test" },
    ['"eu-"', '"eu-west"'],
    ['"EU-west"', '"eu"', '"eu-test"', '["eu-"]', undefined],
  ],
  [9007199254740993n, ["9007199254740993", "9.007199254740993e15"], ["9007199254740992", '"9007199254740993"']],
  [{ $in: [9007199254740993n, 5n] }, ["9007199254740993.0", "5"], ["9007199254740995", '{"$number":"5"}']],
  [{ $gt: { $number: "9007199254740992" } }, ["9007199254740993"], ["9007199254740992", "-9007199254740993"]],
  [{ $lt: -9007199254740992 }, ["-9007199254740993", "-1e400"], ["-9007199254740992", "0"]],
  [1e21, ["1000000000000000000000", "1e21"], ["1000000000000000000001"]],
];

test.each(CASES)("%o", (condition, matching, nonMatching) => {
  const subscription = toSubscription(condition);
  const isMatch = (json) => findUnmatchedPath(subscription, toData(json)) === null;
  expect([...matching, ...nonMatching].filter(isMatch)).toEqual(matching);
});

test("a path cannot select the value property of a large number", () => {
  const subscription = { types: ["*"], channels: [], match: { "v.value": { $exists: true } } };
  expect(findUnmatchedPath(subscription, toData("9007199254740993"))).toBe("v.value");
});

function createSet(conditions) {
  const set = new SubscriptionSet();
  for (const [key, condition] of conditions.entries()) {
    const subscription = toSubscription(condition);
    set.set(key, {
      key,
      revision: key,
      endpointId: `${key}`,
      tenant: "",
      state: "active",
      subscription,
      subscriptionLength: 1,
    });
  }
  return (json) => set.findCandidates(EVENT, () => toData(json)).map(({ key }) => key);
}

test("the index finds every endpoint that matches", () => {
  const padding = Array.from({ length: 100 }, (_, index) => `padding${index}`);
  const findCandidates = createSet([...padding, ...CASES.map(([condition]) => condition)]);
  for (const [index, [, matching]] of CASES.entries()) {
    for (const json of matching) expect(findCandidates(json), json).toContain(padding.length + index);
  }
});

test.each([
  ["$in", (index) => ({ $in: [`a${index}`, `b${index}`] }), '"b500"'],
  ["$prefix", (index) => ({ $prefix: `${index}-` }), '"500-x"'],
  ["a large number", (index) => 10n ** 20n + BigInt(index), "100000000000000000500"],
])("the index narrows 1,000 endpoints by %s", (_name, createCondition, json) => {
  const candidates = createSet(Array.from({ length: 1_000 }, (_, index) => createCondition(index)))(json);
  expect(candidates).toContain(500);
  expect(candidates.length).toBeLessThan(5);
});

test.each([
  [{}, "must have one of the operators"],
  [{ $gt: null }, "must have one of the operators"],
  [{ $regex: "a" }, "$prefix"],
  [{ plan: "pro" }, "dotted path"],
  [["a"], "$in"],
  [{ $in: [] }, "v.$in: must not be empty"],
  [{ $in: Array(101).fill(1) }, "v.$in"],
  [{ $in: [[1]] }, "v.$in.0"],
  [{ $gt: true }, "v.$gt: must be a number or a string"],
  [{ $gt: Number.NaN }, "v.$gt"],
  [{ $gt: 2, $lt: 2 }, "contains no value"],
  [{ $gte: 9007199254740993n, $lte: 9007199254740992n }, "contains no value"],
  [{ $gt: 1, $lt: "9" }, "a number as one bound"],
  [{ $exists: false, $ne: 1 }, "cannot combine"],
  [{ $number: "1", $ne: 1 }, "cannot combine"],
  [{ $number: "0x10" }, "v.$number"],
  [10n ** 200n, "v.$number"],
  [{ $prefix: "" }, "v.$prefix"],
  [{ $in: Array(5).fill("a".repeat(4_000)) }, "bytes as JSON"],
])("an invalid condition is rejected (%#)", (condition, cause) => {
  expect(() => parseMatch({ v: condition })).toThrow(
    expect.objectContaining({ code: "INVALID_INPUT", message: expect.stringContaining(cause) }),
  );
});
