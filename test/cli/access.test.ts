import { expect, test } from "vitest";
import { createClient } from "../http/support.ts";
import { createShell } from "./support.ts";

test("the command creates and revokes keys and links of a running service, and audits that", async () => {
  const shell = createShell().with({ USER: "deployer" });
  const service = await shell.serve();
  const getStatus = async (bearer: string) => (await createClient(service.url, bearer)("GET /v1/session")).status;

  const created = await shell.run("api-keys", "create", "billing", "--scope", "publish,read", "--tenant", "acme");
  const key = created.stdout.trim();
  const { token } = await shell.runJson("portal", "--tenant", "acme", "--actor", "user_42");
  expect([await getStatus(key), await getStatus(token)]).toEqual([200, 200]);

  const { items } = await shell.runJson("api-keys");
  expect(items).toMatchObject([{ name: "billing", scopes: ["publish", "read"], lastUsedAt: expect.any(String) }]);
  await shell.runJson("api-keys", "revoke", items[0].id);
  expect(await shell.runJson("tokens", "revoke", "--tenant", "acme", "--actor", "user_42")).toEqual({ revoked: 1 });
  await expect.poll(async () => [await getStatus(key), await getStatus(token)]).toEqual([401, 401]);

  const { stdout } = await shell.run("audit", "--tenant", "acme", "--since", "1h");
  expect(
    stdout
      .matchAll(/ (\w+\.\w+) .* command +deployer/g)
      .map(([, action]) => action)
      .toArray(),
  ).toEqual(["token.revoked", "api_key.revoked", "token.created", "api_key.created"]);
  await service.stop();
});
