import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as fc from "fast-check";
import { createReceiver } from "hooklane/testing";
import { expect, onTestFinished, test } from "vitest";
import { formatCurlCommand } from "../../portal/src/lib/curl.ts";

const SHELL_SYNTAX = `' " \\' $(echo no) \`echo no\` $HOME !! %s ; \\`;

test.for(["sh", "bash"])("in %s, the command sends exactly the URL, headers and body", async (shell) => {
  const receiver = await createReceiver();
  onTestFinished(() => receiver.close());
  const path = "/a'b/[1-2]?c={d,e}&f=$HOME";
  const bodies = ["-1", "@file", `${SHELL_SYNTAX}\n\t\r\u001b[2J\u202e\u00851 é😀\n`];
  for (const body of bodies) {
    const command = formatCurlCommand(
      receiver.url + path,
      { "x-text": SHELL_SYNTAX, "x-empty": "", "content-length": "1" },
      body,
    );
    await promisify(execFile)(shell, ["-c", command], { env: { PATH: process.env.PATH } });
    expect(receiver.requests.at(-1)).toMatchObject({ path, body, headers: { "x-text": SHELL_SYNTAX, "x-empty": "" } });
  }
});

test("the command contains no control character except its own line breaks", () => {
  const text = fc.string({ unit: "binary" });
  const property = fc.property(text, text, (value, body) => {
    const lines = formatCurlCommand("https://example.test/", { name: `${value}\n` }, `${body}\n`).split("\n");
    expect(lines).toHaveLength(4);
    expect(lines.join("")).not.toMatch(/\p{C}/u);
  });
  return fc.assert(property, { seed: 1, numRuns: 200 });
});
