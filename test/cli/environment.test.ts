import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { generateEncryptionKey } from "../../src/crypto/secret-cipher.ts";
import { createShell } from "./support.ts";

const OPERATOR_KEY = "an-operator-key-of-some-length";

function fetchSession(url: string, key: string) {
  return fetch(`${url}/v1/session`, { headers: { authorization: `Bearer ${key}` } });
}

test.each([
  ["DATABASE_URL", ""],
  ["DATABASE_URL", '""\r'],
  ["DATABASE_URL", "app.db # local"],
  ["DATABASE_URL", "$POSTGRES_URL"],
  ["DATABASE_URL_FILE", ""],
  ["DATABASE_URL_FILE", "missing.txt"],
  ["HOOKLANE_CONFIG", ""],
  ["HOOKLANE_DIR", " "],
  ["HOOKLANE_ENCRYPTION_KEY", ""],
  ["HOOKLANE_OPERATOR_KEY", ""],
  ["HOOKLANE_MIGRATE", "maybe"],
  ["HOOKLANE_RETENTION", "30"],
])("serve rejects %s=%j by name", async (name, value) => {
  const running = createShell()
    .with({ [name]: value })
    .start("serve", "--port", "0");
  await running.waitForOutput(/error/, "stderr");
  expect(await running.exited).toMatchObject({ code: 2, stderr: expect.stringContaining(name) });
});

test("quotes, a CR and spaces around a value make no difference", async () => {
  const shell = createShell().with({
    DATABASE_URL: '"app.db"\r',
    HOOKLANE_OPERATOR_KEY: ` '${OPERATOR_KEY}' `,
    HOOKLANE_ENCRYPTION_KEY: `"${generateEncryptionKey()}"\r`,
    HOOKLANE_PORTAL_NAME: '"Acme #1"\r',
    HOOKLANE_LOG_LEVEL: "info\r",
    HOOKLANE_WORKER: '"false"',
    HOOKLANE_PUBLIC_URL: "",
  });
  const { url } = await shell.serve();
  expect((await (await fetchSession(url, OPERATOR_KEY)).json()).branding).toEqual({ name: "Acme #1" });
  expect((await shell.run("doctor")).stdout).toContain("No worker is alive");
  expect([existsSync(shell.path("app.db")), existsSync(shell.path(".hooklane"))]).toEqual([true, false]);
});

test("secrets are read from files, with one key on each line", async () => {
  const base = createShell();
  const shell = base.with({
    DATABASE_URL_FILE: base.write("url", "app.db\n"),
    HOOKLANE_OPERATOR_KEY_FILE: base.write("operator", `\ufeff${OPERATOR_KEY}-next\r\n${OPERATOR_KEY}\r\n`),
    HOOKLANE_ENCRYPTION_KEY_FILE: base.write("encryption", `${generateEncryptionKey()}\n`),
    HOOKLANE_TOKEN_SECRET_FILE: base.write("token", "a-token-secret-of-some-length\n"),
    NODE_ENV: "production",
  });
  const { url } = await shell.serve();
  const { token } = await shell.runJson("portal", "--public-url", url);
  for (const key of [OPERATOR_KEY, `${OPERATOR_KEY}-next`, token])
    expect((await fetchSession(url, key)).status).toBe(200);
  expect(existsSync(shell.path(".hooklane"))).toBe(false);
  expect((await shell.with({ DATABASE_URL: "other.db" }).run("events")).stderr).toContain("Both DATABASE_URL and");
});

test.each(["serve", "worker"])("every flag of %s has a variable", (name) => {
  const { options } = createProgram().commands.find((command) => command.name() === name);
  const withoutVariable = options.filter(({ envVar, description }) => !envVar && !description.includes("(env: "));
  expect(withoutVariable.map(({ long }) => long)).toEqual([]);
});
