import { expect, test } from "vitest";
import { CONFIG_IMPORTS, createShell } from "./support.ts";

test("send --file stores the schema's output, with every digit", async () => {
  const config = `${CONFIG_IMPORTS}
    const validate = ({ id }) => ({ value: { id } });
    export const hooks = createHooklane({
      store: sqlite("app.db"),
      bodyTimestamp: false,
      events: { t: { "~standard": { version: 1, vendor: "test", validate } } },
    });`;
  const baseShell = createShell();
  const shell = baseShell.with({ HOOKLANE_CONFIG: baseShell.write("app.mjs", config) });
  await shell.run("migrate");
  const file = shell.write("events.jsonl", '{"type":"t","data":{"passwordHash":"x","id":9007199254740993}}\n');
  expect(await shell.runJson("send", "--file", file)).toMatchObject({ sent: 1 });
  const [{ id }] = (await shell.runJson("events")).items;
  const { stdout } = await shell.run("events", "get", id, "--json");
  expect(JSON.parse(stdout).body).toBe('{"type":"t","data":{"id":9007199254740993}}');
});
