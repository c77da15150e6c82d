import { expect, test } from "vitest";
import { rawJson } from "../../../src/util/json/raw-json.ts";
import { parseWithinLimits, serializeJson } from "../../../src/util/json/serialize.ts";

const limits = { bodyBytes: 1_000, bodyDepth: 8 };

test("raw JSON is never sent as an empty object", () => {
  expect(() => serializeJson({ id: rawJson("1") }, "data", limits)).toThrow("data.id: is a rawJson()");
  expect(() => serializeJson(rawJson("1"), "its result", limits)).toThrow("an event's whole data");
  expect(() => rawJson(undefined as never)).toThrow("takes JSON text");
});

test.each(['{"token":private}', `{"a":"${"x".repeat(50)}","token":private}`, "private"])(
  "the error for the body %s does not quote it",
  (text) => {
    expect(() => parseWithinLimits(text, "body", limits)).toThrow("body: must be JSON (Unexpected");
    expect(() => parseWithinLimits(text, "body", limits)).not.toThrow("priv");
  },
);

class TaggedRow {
  id = 1;

  get [Symbol.toStringTag]() {
    return "Row";
  }
}

test.each([
  ["a class with Symbol.toStringTag", new TaggedRow()],
  ["boxed primitives", [Object("a"), Object(1), Object(true)]],
  ["toJSON that returns null", { a: { toJSON: () => null } }],
  ["toJSON that omits a member", { a: { toJSON: () => undefined } }],
  ["toJSON that uses its key", { a: { toJSON: (key) => key.toUpperCase() } }],
  ["JSON.rawJSON", { id: JSON.rawJSON("9007199254740993") }],
  ["a typed array", Uint8Array.of(1, 2)],
])("%s is serialized as by JSON.stringify", (_name, value) => {
  expect(serializeJson(value, "data", limits)).toBe(JSON.stringify(value));
});

test.each([
  ["a Map", Object.assign(new Map([[1, 2]]), { name: "x" })],
  ["an Error", Object.assign(new Error("lost"), { code: "x" })],
  ["a URLSearchParams", new URLSearchParams("a=1")],
  ["NaN", Object(Number.NaN)],
  ["NaN", Float64Array.of(Number.NaN)],
  ["undefined", [{ toJSON: () => undefined }]],
])("a value that JSON.stringify would lose is rejected as %s", (description, value) => {
  expect(() => serializeJson(value, "data", limits)).toThrow(`is ${description}`);
});
