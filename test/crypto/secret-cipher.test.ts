import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { createSecretCipher, generateEncryptionKey } from "../../src/crypto/secret-cipher.ts";
import { captureError } from "../support/capture-error.ts";
import { createVault } from "./vault.ts";

const [oldKey, newKey] = [generateEncryptionKey(), generateEncryptionKey()];
const vault = createVault();
const plaintext = createSecretCipher({}, {});
const oldKeyCipher = createSecretCipher({ encryptionKeys: [oldKey] }, {});
const vaultCipher = createSecretCipher({ vault }, {});

test.each([
  ["plaintext", plaintext],
  ["a key", oldKeyCipher],
  ["a vault", vaultCipher],
])("with %s, any text round-trips and its ciphertext has no control characters", async (_, cipher) => {
  const property = fc.property(fc.string({ unit: "binary-ascii" }), fc.string({ unit: "binary" }), async (a, b) => {
    const ciphertext = await cipher.encrypt(a + b);
    expect(Buffer.from(ciphertext).every((byte) => byte >= 0x20)).toBe(true);
    expect(cipher.isCurrent(ciphertext)).toBe(true);
    expect(await cipher.decrypt(ciphertext)).toBe(a + b);
  });
  await fc.assert(property, { seed: 3 });
});

test("a key produces a different ciphertext each time, without the plaintext", async () => {
  const ciphertext = await oldKeyCipher.encrypt("hunter2-hunter2");
  expect(ciphertext + Buffer.from(ciphertext.split(":")[1], "base64")).not.toContain("hunter2");
  expect(await oldKeyCipher.encrypt("hunter2-hunter2")).not.toBe(ciphertext);
});

test.each([
  ["plaintext to a key", plaintext, oldKeyCipher],
  ["one key to another", oldKeyCipher, createSecretCipher({ encryptionKeys: [newKey, oldKey] }, {})],
  [
    "one key to another, through the environment variable",
    oldKeyCipher,
    createSecretCipher({}, { HOOKLANE_ENCRYPTION_KEY: `${newKey}, ${oldKey}\n` }),
  ],
  ["a key to a vault", oldKeyCipher, createSecretCipher({ encryptionKeys: [oldKey], vault }, {})],
  [
    "a vault to a key",
    vaultCipher,
    createSecretCipher({ encryptionKeys: [newKey], vault: { decrypt: vault.decrypt } }, {}),
  ],
  [
    "a key to plaintext",
    oldKeyCipher,
    createSecretCipher({ encryptionKeys: "plaintext" }, { HOOKLANE_ENCRYPTION_KEY: oldKey }),
  ],
])("secrets can be migrated from %s", async (_, before, after) => {
  const ciphertext = await before.encrypt("secret");
  expect(after.isCurrent(ciphertext)).toBe(false);
  expect(await after.decrypt(ciphertext)).toBe("secret");
  expect(before.isCurrent(await after.encrypt("secret"))).toBe(false);
});

test("a missing key, a missing vault and corrupt data have distinct error messages", async () => {
  const ciphertext = await oldKeyCipher.encrypt("secret");
  const bytes = Buffer.from(ciphertext.split(":")[1], "base64");
  bytes[13] ^= 1;
  for (const [cipher, text, cause] of [
    [plaintext, ciphertext, "Add that key to encryptionKeys"],
    [oldKeyCipher, await vaultCipher.encrypt("secret"), "encrypted by a vault"],
    [oldKeyCipher, `${ciphertext.split(":")[0]}:${bytes.toString("base64")}`, "corrupt"],
    [oldKeyCipher, ciphertext.slice(0, 24), "corrupt"],
    [oldKeyCipher, "whsec_hunter2", "corrupt"],
    [plaintext, 'plain:"hunter2', "corrupt"],
  ] as const) {
    const error = await captureError(() => cipher.decrypt(text));
    expect(error).toMatchObject({ code: "UNSEAL_FAILED", message: expect.stringContaining(cause) });
    expect(error.printed).not.toContain("hunter2");
  }
});

test("a vault error is reported with the secret redacted", async () => {
  const rejectWithInput = (text: string) =>
    Promise.reject(Object.assign(new Error(`denied: ${text}`), { request: text }));
  const cipher = createSecretCipher(
    { vault: { encrypt: rejectWithInput, decrypt: async () => undefined as never } },
    {},
  );
  const error = await captureError(() => cipher.encrypt("hunter2"));
  expect(error).toMatchObject({ code: "SEAL_FAILED", message: expect.stringContaining("denied") });
  expect(error.printed).not.toContain("hunter2");
  await expect(cipher.decrypt(await vaultCipher.encrypt("x"))).rejects.toThrow("did not return a string");
});

test("a vault call times out after 10 s", async ({ onTestFinished }) => {
  const ciphertext = await vaultCipher.encrypt("x");
  const neverResolve = () => new Promise<string>(() => {});
  const cipher = createSecretCipher({ vault: { encrypt: neverResolve, decrypt: neverResolve } }, {});
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const errors = Promise.all([captureError(() => cipher.encrypt("x")), captureError(() => cipher.decrypt(ciphertext))]);
  await vi.advanceTimersByTimeAsync(10_000);
  const message = expect.stringContaining("did not respond within 10 s");
  expect(await errors).toMatchObject([
    { code: "SEAL_FAILED", message },
    { code: "UNSEAL_FAILED", message },
  ]);
});

test("production requires a key, a vault or an explicit plaintext setting", () => {
  const production = { NODE_ENV: "production", HOOKLANE_ENCRYPTION_KEY: " " };
  expect(() => createSecretCipher({}, production)).toThrow(expect.objectContaining({ code: "ENCRYPTION_KEY_MISSING" }));
  for (const options of [{ vault }, { encryptionKeys: [newKey] }, { encryptionKeys: "plaintext" as const }]) {
    expect(() => createSecretCipher(options, production)).not.toThrow();
  }
});

test.each([
  [[], "encryptionKeys is empty"],
  [[newKey, "ab".repeat(32)], "Key 2 of encryptionKeys is in hex"],
  [["abababab"], "has 6 bytes"],
  [[undefined as never], "is undefined"],
])("invalid keys are rejected with the cause (%#)", async (encryptionKeys, cause) => {
  const error = await captureError(() => createSecretCipher({ encryptionKeys }, {}));
  expect(error).toMatchObject({ code: "INVALID_OPTION", message: expect.stringContaining(cause) });
  expect(error.printed).not.toContain("abab");
});
