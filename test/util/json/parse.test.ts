import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { expect, test } from "vitest";
import { parseExact } from "../../../src/util/json/parse.ts";
import { serializeJson } from "../../../src/util/json/serialize.ts";

const limits = { bodyBytes: 1_000, bodyDepth: 8 };

test.each([
  "9007199254740993",
  "-18446744073709551615",
  "0.10000000000000000001",
  "1000000000000000000000",
  "1e400",
  "1.5E-400",
])("%s keeps its digits in value, and is serialized unchanged, also from a clone", (source) => {
  expect(parseExact(source).value).toBe(source);
  const text = `{"a":[${source}],"b":${source}}`;
  const parsed = parseExact(text);
  expect([JSON.stringify(parsed), serializeJson(structuredClone(parsed), "data", limits)]).toEqual([text, text]);
});

test.each(["9007199254740991", "0.30000000000000004", "1.50000000000000000000", "1e300", "-0.0000000000000000"])(
  "%s is an ordinary number",
  (source) => expect(parseExact(`[${source}]`)).toEqual([Number(source)]),
);

test("data that imitates an exact number stays an object, and __proto__ stays a member", () => {
  const text = '{"a":{"isLosslessNumber":true,"exactNumberBrand":1,"value":"5"},"__proto__":{"n":9007199254740993}}';
  expect(serializeJson(parseExact(text), "data", limits)).toBe(text);
});

test("eight parsed bodies of 4 MB with long digit strings fit in a heap of 128 MB", async () => {
  const script = `
    const { parentPort, workerData } = require("node:worker_threads");
    const { parseExact } = require(workerData);
    const bodies = Array.from({ length: 8 }, (_, index) =>
      parseExact('{"id":9007199254740993,"digits":"' + String(index).repeat(4e6) + '"}'));
    parentPort.postMessage(bodies.map(({ id }) => id.value));`;
  const worker = new Worker(script, {
    eval: true,
    workerData: new URL("../../../src/util/json/parse.ts", import.meta.url).pathname,
    resourceLimits: { maxOldGenerationSizeMb: 128 },
  });
  expect(await once(worker, "message")).toEqual([Array(8).fill("9007199254740993")]);
});
