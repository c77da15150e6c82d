import { generateEncryptionKey, type Hooklane } from "hooklane";
import { expect } from "vitest";
import { issueCertificate } from "../destinations/http/certificates.ts";
import { onEachDatabase, type TestDatabase } from "../support/fixtures.ts";
import { listTableNames } from "../support/table-names.ts";
import { EVENT, getLatestDelivery, listVerifyingSecrets, sendAndDrain } from "./support.ts";
import { createVault } from "./vault.ts";

const [oldKey, newKey] = [generateEncryptionKey(), generateEncryptionKey()];
const vault = createVault();
const clientCertificate = await issueCertificate("sender");
const BASIC_CREDENTIALS = btoa("user:url-p@ssword");

async function dumpTables(database: TestDatabase) {
  const rows = [];
  for (const name of await listTableNames(database)) rows.push(await database.query(`select * from hooklane.${name}`));
  return JSON.stringify(rows);
}

/** Creates an endpoint with every kind of credential. `findSecretsIn` returns the credentials that a text contains. */
async function createWithCredentials(hooks: Hooklane, url: string) {
  const { id, secret: previous } = await hooks.endpoints.create({
    url: url.replace("//", "//user:url-p%40ssword@"),
    headers: { "X-Token": "header-token" },
    clientCertificate,
  });
  const { secret: current } = await hooks.endpoints.rotateSecret(id);
  const fragments = [
    previous.slice(6),
    current.slice(6),
    "url-p",
    "header-token",
    clientCertificate.key.split("\n")[2],
  ];
  return {
    id,
    secrets: { previous, current },
    findSecretsIn: (text: string) => fragments.filter((fragment) => text.includes(fragment)),
  };
}

onEachDatabase((test) => {
  test.for([
    ["a key", { encryptionKeys: [oldKey] }],
    ["a vault", { vault }],
  ] as const)(
    "with %s, credentials appear only in the request",
    async ([, options], { open, receiver, database, logs }) => {
      const hooks = await open(options);
      const { id, secrets, findSecretsIn } = await createWithCredentials(hooks, receiver.url);
      const notices: unknown[] = [];
      hooks.on("delivery.retry_scheduled", (notice) => notices.push(notice));
      receiver.replyWith(500);
      const event = await sendAndDrain(hooks);

      expect(receiver.requests[0].headers).toMatchObject({
        authorization: `Basic ${BASIC_CREDENTIALS}`,
        "x-token": "header-token",
      });
      expect(listVerifyingSecrets(receiver, secrets)).toEqual([["previous", "current"]]);
      expect(await hooks.endpoints.revealSecret(id)).toBe(secrets.current);
      expect(notices).toHaveLength(1);
      const readResults = [
        await hooks.endpoints.list(),
        await getLatestDelivery(hooks),
        await hooks.events.explain(event.id),
      ];
      const visibleText = JSON.stringify([readResults, notices, logs]) + (await dumpTables(database));
      expect(findSecretsIn(visibleText)).toEqual([]);
      expect(visibleText).not.toContain(BASIC_CREDENTIALS);
    },
  );

  test("reseal skips and counts values whose key is missing", async ({ open, receiver }) => {
    await (await open({ encryptionKeys: [generateEncryptionKey()] })).endpoints.create({ url: receiver.url });
    const { id, secret } = await (await open({ encryptionKeys: [oldKey] })).endpoints.create({ url: receiver.url });
    expect(await (await open({ encryptionKeys: [newKey, oldKey] })).reseal()).toEqual({ resealed: 1, unreadable: 1 });
    expect(await (await open({ encryptionKeys: [newKey] })).endpoints.revealSecret(id)).toBe(secret);
  });

  test("reseal moves every revision from plaintext to a key, to a vault, and to another key", async ({
    open,
    receiver,
    database,
  }) => {
    const plaintextHooks = await open({ encryptionKeys: "plaintext", snapshot: true });
    const { id, secrets, findSecretsIn } = await createWithCredentials(plaintextHooks, receiver.url);
    await plaintextHooks.send(EVENT);
    await plaintextHooks.endpoints.update(id, { description: "The event now belongs to an older revision." });
    expect(findSecretsIn(await dumpTables(database))).toHaveLength(5);

    for (const options of [
      { encryptionKeys: [oldKey] },
      { encryptionKeys: [oldKey], vault },
      { encryptionKeys: [oldKey], vault: { decrypt: vault.decrypt } },
      { encryptionKeys: [newKey, oldKey] },
    ]) {
      const hooks = await open(options);
      expect([await hooks.reseal(), await hooks.reseal()]).toEqual(
        [3, 0].map((resealed) => ({ resealed, unreadable: 0 })),
      );
      expect(findSecretsIn(await dumpTables(database))).toEqual([]);
    }
    await (await open({ encryptionKeys: [newKey], snapshot: true })).drain();
    expect(listVerifyingSecrets(receiver, secrets)).toEqual([["previous", "current"]]);
  });

  test("a worker without the key holds deliveries without counting an attempt", async ({ open, receiver, clock }) => {
    const hooksWithKey = await open({ encryptionKeys: [oldKey] });
    const { id } = await hooksWithKey.endpoints.create({ url: receiver.url });
    const hooksWithoutKey = await open({ encryptionKeys: [newKey] });
    await sendAndDrain(hooksWithoutKey);
    expect(await getLatestDelivery(hooksWithoutKey)).toMatchObject({ status: "pending", attempts: 0 });
    await expect(hooksWithoutKey.endpoints.revealSecret(id)).rejects.toMatchObject({ code: "UNSEAL_FAILED" });
    await clock.advance("1m");
    await hooksWithKey.drain();
    expect(await getLatestDelivery(hooksWithKey)).toMatchObject({ status: "delivered", attempts: 1 });
  });

  test("an endpoint whose key is lost can be given new credentials", async ({ open, receiver, clock }) => {
    const { id } = await createWithCredentials(await open({ encryptionKeys: [oldKey] }), receiver.url);
    const hooks = await open({ encryptionKeys: [newKey] });
    await sendAndDrain(hooks);
    await hooks.endpoints.update(id, { url: receiver.url, headers: null, clientCertificate: null });
    const { secret } = await hooks.endpoints.rotateSecret(id, { revoke: true });
    await clock.advance("1m");
    await hooks.drain();
    expect(listVerifyingSecrets(receiver, { secret })).toEqual([["secret"]]);
  });
});
