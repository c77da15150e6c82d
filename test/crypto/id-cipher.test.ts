import * as fc from "fast-check";
import { expect, test } from "vitest";
import { IdCipher } from "../../src/crypto/id-cipher.ts";

const idCipher = new IdCipher("a secret");
const otherCipher = new IdCipher("another secret");
const PROPERTY_OPTIONS = { seed: 197, numRuns: 500 };

test("a number's UUID is its AES block, with the version and variant set", () => {
  // "openssl enc -aes-256-ecb -nopad" gives 520ff1aaf50c360d721106e63e5fbb24.
  expect(idCipher.toUuid(1)).toBe("520ff1aa-f50c-460d-b211-06e63e5fbb24");
});

test("a UUID in either letter case decrypts to its number, and only with the same secret", async () => {
  const property = fc.property(fc.maxSafeNat(), (number) => {
    const uuid = idCipher.toUuid(number);
    expect([idCipher.fromUuid(uuid), idCipher.fromUuid(uuid.toUpperCase())]).toEqual([number, number]);
    expect(otherCipher.fromUuid(uuid)).toBeUndefined();
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test("a UUID with any digit changed does not decrypt", () => {
  const uuid = idCipher.toUuid(42);
  const changed = [...uuid].flatMap((old, index) =>
    [..."0123456789abcdef"]
      .filter((digit) => old !== "-" && digit !== old)
      .map((digit) => uuid.slice(0, index) + digit + uuid.slice(index + 1)),
  );
  expect(changed.map((changedUuid) => idCipher.fromUuid(changedUuid))).toEqual(Array(32 * 15).fill(undefined));
});

test("toText and fromText round-trip, even after invalid input", async () => {
  const lists = fc.array(fc.maxSafeInteger(), { minLength: 1, maxLength: 3 });
  const property = fc.property(lists, fc.string({ maxLength: 70, size: "max" }), (numbers, invalidText) => {
    const text = idCipher.toText(numbers);
    expect(idCipher.fromText(invalidText, numbers.length)).toBeUndefined();
    expect(idCipher.fromText(text.slice(0, -1), numbers.length)).toBeUndefined();
    expect(idCipher.fromText(text, numbers.length + 1)).toBeUndefined();
    expect(otherCipher.fromText(text, numbers.length)).toBeUndefined();
    expect(idCipher.fromText(` ${text}\n`, numbers.length)).toEqual(numbers);
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});
