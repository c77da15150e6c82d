import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { generateEncryptionKey } from "../../src/crypto/secret-cipher.ts";
import { createInitializedShell, createShell, startReceiver } from "./support.ts";

const KEY_FILE = ".hooklane/encryption.key";

async function createEncryptedEndpoint() {
  const shell = await createInitializedShell();
  const receiver = await startReceiver();
  return { shell, receiver, endpoint: await shell.addEndpoint(receiver.url), key: shell.read(KEY_FILE) };
}

test("a lost key is never replaced, and nothing is stored in plaintext without it", async () => {
  const { shell, receiver, endpoint, key } = await createEncryptedEndpoint();
  rmSync(shell.path(KEY_FILE));
  const create = ["endpoints", "create", receiver.url, "--allow-private"];
  for (const args of [["serve", "--port", "0"], ["worker"], create, ["endpoints", "rotate-secret", endpoint.id]]) {
    expect(await shell.run(...args)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/1 endpoint.*Restore \S+encryption.key.*ENCRYPTION_KEY_MISSING/),
    });
  }
  expect(existsSync(shell.path(KEY_FILE))).toBe(false);
  expect((await shell.runJson("endpoints")).items).toHaveLength(1);

  // As an editor on Windows saves it.
  shell.write(KEY_FILE, `\ufeff${key}\r\n`);
  expect(await shell.runJson("endpoints", "secret", endpoint.id)).toEqual({ secret: endpoint.secret });
  expect(readFileSync(shell.path(".hooklane/hooklane.db"), "latin1")).not.toContain(endpoint.secret.slice(6));
});

test.each([
  ["another key", generateEncryptionKey(), /Restore/],
  ["nothing", "", /encryption.key is empty/],
])("a key file that contains %s stops serve, and is not modified", async (_name, content, message) => {
  const { shell } = await createEncryptedEndpoint();
  shell.write(KEY_FILE, content);
  expect((await shell.run("serve", "--port", "0")).stderr).toMatch(message);
  expect(shell.read(KEY_FILE)).toBe(content);
});

test("the hint for a permanently lost key gets held events delivered", async () => {
  const { shell: oldShell, endpoint } = await createEncryptedEndpoint();
  rmSync(oldShell.path(KEY_FILE));
  const shell = oldShell.with({ HOOKLANE_ENCRYPTION_KEY: generateEncryptionKey() });
  const service = await shell.serve("--allow-private");
  expect(service.output.stdout).toContain("that this process lacks");
  await service.post("/v1/events", { type: "order.created", data: {} });
  await shell.waitForDeliveries("pending", 1);
  await shell.runJson("endpoints", "rotate-secret", endpoint.id, "--revoke");
  await shell.waitForDeliveries("delivered", 1);
  // The worker reports its last decryption error for a few seconds.
  await expect.poll(async () => JSON.parse((await shell.run("doctor", "--json")).stdout)).toMatchObject({ ok: true });
});

test("a second terminal that lacks serve's key does not store a secret in plaintext", async () => {
  const shell = createShell();
  const { url } = await startReceiver();
  await shell.with({ HOOKLANE_ENCRYPTION_KEY: generateEncryptionKey() }).serve();
  const { code, stderr } = await shell.run("endpoints", "create", url, "--allow-private");
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("Set HOOKLANE_ENCRYPTION_KEY") });
});

test("the data directory's key does not encrypt in a database that serve does not use", async () => {
  const shell = (await createInitializedShell()).with({ DATABASE_URL: "file:./app.db" });
  await shell.runJson("migrate");
  const { id, secret } = await shell.addEndpoint((await startReceiver()).url);
  rmSync(shell.path(".hooklane"), { recursive: true });
  expect(await shell.runJson("endpoints", "secret", id)).toEqual({ secret });
});

test("reseal moves the secrets to a new key", async () => {
  const { shell, endpoint, key } = await createEncryptedEndpoint();
  const next = generateEncryptionKey();
  shell.write(KEY_FILE, `${next},${key}`);
  expect((await shell.run("doctor")).stdout).toContain("hooklane reseal");
  expect(await shell.runJson("reseal")).toEqual({ resealed: 1, unreadable: 0 });
  shell.write(KEY_FILE, next);
  expect(await shell.runJson("endpoints", "secret", endpoint.id)).toEqual({ secret: endpoint.secret });
});

test("services that start concurrently in an empty directory use the same keys", async () => {
  const shell = createShell();
  const { url } = await startReceiver();
  for (const service of await Promise.all([1, 2, 3].map(() => shell.serve("--allow-private")))) {
    const { id, secret } = await (await service.post("/v1/endpoints", { url })).json();
    expect(await shell.runJson("endpoints", "secret", id)).toEqual({ secret });
  }
});
