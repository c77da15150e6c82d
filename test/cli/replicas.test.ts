import { existsSync } from "node:fs";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { generateEncryptionKey } from "../../src/crypto/secret-cipher.ts";
import { postgresUrl } from "../support/postgres.ts";
import { createPostgresDatabase, createShell, startReceiver } from "./support.ts";

const KEY_FILE = ".hooklane/encryption.key";

describe.skipIf(!postgresUrl)("replicas of serve on PostgreSQL", () => {
  test("in production, no encryption key is generated", async () => {
    const shell = createShell().with({ DATABASE_URL: await createPostgresDatabase(), NODE_ENV: "production" });
    await expect(shell.serve()).rejects.toThrow(/HOOKLANE_ENCRYPTION_KEY.*ENCRYPTION_KEY_MISSING/);
    expect(existsSync(shell.path(KEY_FILE))).toBe(false);
  });

  test("DATABASE_URL may list several hosts", async () => {
    const url = new URL(await createPostgresDatabase());
    const hosts = `${url.host},${url.host}`;
    const service = await createShell()
      .with({ DATABASE_URL: url.href.replace(url.host, hosts) })
      .serve();
    expect(service.output.stdout).toContain(`"database":"postgres://${hosts}${url.pathname}"`);
  });

  test("of two replicas that start concurrently without a key, only one generates a key", async () => {
    const DATABASE_URL = await createPostgresDatabase();
    const shells = [createShell().with({ DATABASE_URL }), createShell().with({ DATABASE_URL })];
    const results = await Promise.allSettled(shells.map((shell) => shell.serve()));
    const rejectedIndex = results.findIndex(({ status }) => status === "rejected");
    expect(results[rejectedIndex]?.reason.message).toMatch(/Another "hooklane serve".*ENCRYPTION_KEY_MISSING/);
    expect(existsSync(shells[rejectedIndex].path(KEY_FILE))).toBe(false);

    await shells[rejectedIndex].with({ HOOKLANE_ENCRYPTION_KEY: shells[1 - rejectedIndex].read(KEY_FILE) }).serve();
  });

  test("a replica without a key does not generate one beside a replica that has one", async () => {
    const shell = createShell().with({ DATABASE_URL: await createPostgresDatabase() });
    await shell.with({ HOOKLANE_ENCRYPTION_KEY: generateEncryptionKey() }).serve();
    await expect(shell.serve()).rejects.toThrow("ENCRYPTION_KEY_MISSING");
  });

  test("a rolling change of the operator key and the encryption key fails no request under load", async () => {
    const receiver = await startReceiver();
    const [oldKey, newKey] = ["the-old-operator-key", "the-new-operator-key"];
    const [oldCipherKey, newCipherKey] = [generateEncryptionKey(), generateEncryptionKey()];
    const base = createShell().with({
      DATABASE_URL: await createPostgresDatabase(),
      HOOKLANE_ALLOW_PRIVATE: "true",
      HOOKLANE_TOKEN_SECRET: "a-token-secret-of-some-length",
      NODE_ENV: "production",
    });
    const createShellWithKeys = (operatorKeys, cipherKeys) =>
      base.with({ HOOKLANE_OPERATOR_KEY: operatorKeys.join(), HOOKLANE_ENCRYPTION_KEY: cipherKeys.join() });
    const replicas = await Promise.all([0, 1].map(() => createShellWithKeys([oldKey], [oldCipherKey]).serve()));
    let clientKey = oldKey;

    async function callApi(replica, method, path, body, bearer = clientKey) {
      const headers = { authorization: `Bearer ${bearer}` };
      const response = await fetch(replica.url + path, { method, headers, body: JSON.stringify(body) });
      const result = await response.json();
      expect(response.ok, `${method} ${path}: ${JSON.stringify(result)}`).toBe(true);
      return result;
    }
    const endpoint = await callApi(replicas[0], "POST", "/v1/endpoints", { url: receiver.url, tenantId: "acme" });
    const { token } = await callApi(replicas[0], "POST", "/v1/tokens", { tenantId: "acme" });

    // Each replica decrypts a secret that the other has just encrypted.
    const eventIds = [];
    async function sendRequests(writer, reader) {
      const created = await callApi(writer, "POST", "/v1/endpoints", { url: receiver.url, tenantId: "other" });
      expect(await callApi(reader, "GET", `/v1/endpoints/${created.id}/secret`)).toEqual({ secret: created.secret });
      await callApi(reader, "GET", `/v1/endpoints/${endpoint.id}/secret`, undefined, token);
      eventIds.push((await callApi(writer, "POST", "/v1/events", { tenantId: "acme", type: "a", data: 1 })).id);
    }
    const sendRound = ([first, second] = replicas) =>
      Promise.all([sendRequests(first, second), sendRequests(second, first)]);

    /** Sends at least one round of requests, and more until `operation` settles. */
    async function runUnderLoad(operation) {
      let isSettled = false;
      const result = operation.finally(() => (isSettled = true));
      for (let round = 0; round < 20 && (round === 0 || !isSettled); round++) await sendRound();
      return result;
    }

    /** Replaces one replica at a time, as a load balancer does: start the new one, switch traffic, stop the old one. */
    async function rollOut(shell) {
      for (const [index, previous] of replicas.entries()) {
        replicas[index] = await runUnderLoad(shell.serve());
        expect((await runUnderLoad(previous.stop())).code).toBe(0);
      }
    }

    await rollOut(createShellWithKeys([oldKey, newKey], [oldCipherKey, newCipherKey]));
    clientKey = newKey;
    const switched = createShellWithKeys([newKey], [newCipherKey, oldCipherKey]);
    await rollOut(switched);
    expect(await runUnderLoad(switched.runJson("reseal"))).toMatchObject({ unreadable: 0 });
    expect(await switched.runJson("reseal")).toEqual({ resealed: 0, unreadable: 0 });
    await rollOut(createShellWithKeys([newKey], [newCipherKey]));

    await expect(callApi(replicas[0], "GET", "/v1/session", undefined, oldKey)).rejects.toThrow("UNAUTHENTICATED");
    await expect.poll(() => new Set(receiver.ids())).toEqual(new Set(eventIds));
    for (const { body, headers } of receiver.requests) new Webhook(endpoint.secret).verify(body, headers);
  });
});
