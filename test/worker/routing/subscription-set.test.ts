import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findMismatch, findUnmatchedPath } from "../../../src/domain/match.ts";
import { SubscriptionSet } from "../../../src/worker/routing/subscription-set.ts";

const assertProperty = (property, numRuns) => fc.assert(property, { seed: 20270102, numRuns });
const createText = (...characters: string[]) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 8 });

test("the candidates include each matching member once, after any sequence of changes", async () => {
  const createShortArray = (item) => fc.array(item, { maxLength: 3 });
  const channels = createShortArray(fc.constantFrom("x", "y", "z"));
  const fields = fc.dictionary(fc.constantFrom("p", "q"), fc.constantFrom(1, "1", true, null));
  const types = fc.oneof(fc.constant(["*"]), createShortArray(createText("a", "b", "*")));
  const subscriptions = fc.oneof(
    fc.record({ types, channels, match: fc.option(fields) }),
    fc.record({ types: fc.constant(["*"]), channels: fc.constant([]), match: fields }),
  );
  const changes = fc.array(fc.tuple(fc.nat(200), fc.option(subscriptions)), { maxLength: 400, size: "max" });
  const events = fc.record({
    type: createText("a", "b"),
    channels,
    ids: fc.option(createShortArray(fc.nat(200)), { freq: 2 }),
    data: fields,
  });
  let narrowedByData = 0;
  const property = fc.property(changes, fc.array(events, { minLength: 5 }), (changes, events) => {
    const subscriptionSet = new SubscriptionSet();
    const members = new Map();
    for (const [key, subscription] of changes) {
      members.set(key, subscription && { key, endpointId: `id${key}`, revision: 1, state: "active", subscription });
      subscriptionSet.set(key, members.get(key) ?? undefined);
    }
    for (const { ids, data, ...fields } of events) {
      const event = { ...fields, endpointIds: ids && new Set(ids.map((key) => `id${key}`)) };
      const filterMatching = (recipients) =>
        recipients
          .filter(
            (member) =>
              member && findMismatch(member, event) === null && findUnmatchedPath(member.subscription, data) === null,
          )
          .sort((a, b) => a.key - b.key);
      const candidates = subscriptionSet.findCandidates(event, () => ++narrowedByData && data);
      expect(filterMatching(candidates)).toEqual(filterMatching([...members.values()]));
    }
  });
  await assertProperty(property, 100);
  expect(narrowedByData).toBeGreaterThan(20);
});

test.each([
  ["type", (n) => ({ types: [`t.${n}.*`] })],
  ["channel", (n) => ({ channels: [`c${n}`] })],
  ["match", (n) => ({ match: { live: true, shop: n } })],
])("members that differ by %s give few candidates", (_, createSelector) => {
  const subscriptionSet = new SubscriptionSet();
  for (let key = 0; key < 5_000; key++) {
    subscriptionSet.set(key, {
      key,
      revision: 1,
      subscription: { types: ["*"], channels: [], match: null, ...createSelector(key) },
    });
  }
  const event = { type: "t.4000.paid", channels: ["c4000"], endpointIds: null };
  const keys = subscriptionSet.findCandidates(event, () => ({ live: true, shop: 4_000 })).map(({ key }) => key);
  expect(keys).toContain(4_000);
  expect(keys.length).toBeLessThan(5);
});
