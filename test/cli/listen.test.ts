import { signRequest } from "hooklane/testing";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { generateSecret } from "../../src/crypto/secret.ts";
import { generateSigningKey } from "../../src/crypto/signing-key.ts";
import { createShell, parseJsonLines } from "./support.ts";

function post(url: string, secret: string, body: string) {
  const now = new Date();
  const headers = {
    "webhook-id": "msg_1",
    "webhook-timestamp": String(Math.floor(now.getTime() / 1_000)),
    "webhook-signature": new Webhook(secret).sign("msg_1", now, body),
  };
  return fetch(url, { method: "POST", headers, body });
}

test("with --secret it needs no database, rejects other signatures, and exits after --count", async () => {
  const secret = generateSecret();
  const listener = await createShell().listen("--secret", secret, "--count", "1", "--status", "202", "--json");
  const body = '{"id":9007199254740993}';
  expect((await post(listener.url, generateSecret(), body)).status).toBe(401);
  expect((await fetch(listener.url, { method: "POST", body })).status).toBe(401);
  expect((await post(listener.url, secret, body)).status).toBe(202);
  const { code, stdout, stderr } = await listener.exited;
  expect(code).toBe(0);
  expect(parseJsonLines(stdout)).toMatchObject([
    { verified: false, status: 401, error: { code: "SIGNATURE_INVALID" } },
    { verified: false, status: 401 },
    { verified: true, status: 202, id: "msg_1", body },
  ]);
  expect(stdout + stderr).not.toContain(secret.slice(6));
});

test("a batch lists its events, and --count counts them", async () => {
  const secret = generateSecret();
  const listener = await createShell().listen("--secret", secret, "--count", "2", "--json");
  await fetch(listener.url, signRequest({ secret, events: [{ id: "a" }, { id: "b" }, { id: "c" }] }));
  expect(parseJsonLines((await listener.exited).stdout)).toMatchObject([{ verified: true, eventIds: ["a", "b", "c"] }]);
});

test("a malformed secret is rejected at startup", async () => {
  const ended = await createShell().run("listen", "--port", "0", "--secret", "whsec_short!");
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining("base64") });
});

test("started before serve, it finds each endpoint's keys, follows a rotation, and answers challenges", async () => {
  const shell = createShell().with({ HOOKLANE_SIGNING_KEY: generateSigningKey().secretKey });
  const listener = await shell.listen("--json");
  expect((await post(listener.url, generateSecret(), "{}")).status).toBe(401);
  await listener.waitForOutput(/--secret/);
  await shell.serve("--allow-private");

  const hmac = await shell.addEndpoint(`${listener.url}/hmac`, "--require-verification");
  const ed25519 = await shell.addEndpoint(`${listener.url}/ed25519`, "--require-verification", "--signing", "v2a");
  for (const { id } of [hmac, ed25519]) {
    expect(await shell.runJson("endpoints", "verify", id, "--allow-private")).toMatchObject({ verified: true });
  }
  await shell.runJson("send", "a", "--data", "1");
  await shell.waitForDeliveries("delivered", 2);
  await shell.runJson("endpoints", "rotate-secret", hmac.id, "--revoke");
  const { secret } = await shell.runJson("endpoints", "secret", hmac.id);
  expect((await post(`${listener.url}/hmac`, secret, "{}")).status).toBe(204);
  expect((await post(`${listener.url}/hmac`, hmac.secret, "{}")).status).toBe(401);
  expect((await listener.stop()).code).toBe(0);
});
