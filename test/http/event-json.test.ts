import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseBatch, parseEvent } from "../../src/http/event-json.ts";
import { rawJson } from "../../src/util/json/raw-json.ts";

const space = fc.constantFrom("", " ", "\r\n\t");
const structuralString = fc
  .string({ unit: fc.constantFrom(...'"\\{}[],: ', "data", "😀") })
  .map((text) => JSON.stringify(text));
const value = fc.oneof(fc.json(), structuralString, fc.bigInt().map(String));
const source = fc.oneof(
  value,
  fc.tuple(value, structuralString, space, value).map(([a, key, gap, b]) => `{"data":${a},${key}${gap}:[${b}${gap}]}`),
);
const event = fc.tuple(source, source, source, space).map(([before, data, after, gap]) => ({
  text: `${gap}{"a":${before},${gap}"data"${gap}:${gap}${data}${gap},"b":${after}}${gap}`,
  parsed: { a: JSON.parse(before), data: rawJson(data), b: JSON.parse(after) },
}));

test("data is the text that was written, whatever surrounds it", async () => {
  await fc.assert(
    fc.property(fc.array(event, { maxLength: 4 }), (events) => {
      for (const { text, parsed } of events) expect(parseEvent(text)).toEqual(parsed);
      const batch = `{"events":[${events.map(({ text }) => text)}]}`;
      expect(parseBatch(batch)).toEqual({ events: events.map(({ parsed }) => parsed) });
    }),
    { seed: 6, numRuns: 300 },
  );
});

test.each([
  ['{"data":1,"data":2}', "2"],
  ['{"d\\u0061ta":3}', "3"],
  ['{"data":null,"type":"data"}', "null"],
])("in %s the member is the one that JSON.parse takes", (text, data) => {
  expect(parseEvent(text).data).toEqual(rawJson(data));
});

test.each(['{"secret":whsec_private}', "private", '{"a":"private",', `{"a":"${"x".repeat(50)}","b":private}`, ""])(
  "the error for %j does not quote it",
  (text) => {
    expect(() => parseEvent(text)).toThrow("not valid JSON");
    expect(() => parseEvent(text)).not.toThrow("priv");
  },
);
