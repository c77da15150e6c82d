import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatTable } from "../../src/cli/terminal/table.ts";
import { toJson } from "../../src/cli/terminal/text.ts";
import { startProcess } from "./process.ts";
import { COMMAND, createInitializedShell, createShell, startReceiver } from "./support.ts";

/** Set the title, clear the screen (ESC and CSI), BEL, DEL, backspace, CR, right-to-left override. */
const CONTROL_SEQUENCES = "\u001b]0;title\u0007\u001b[2J\u009b2J\u007f\b\r\u202eend";
const ESCAPED_SEQUENCES = String.raw`\u001b]0;title\u0007\u001b[2J\u009b2J\u007f\u0008\r\u202eend`;
const UNESCAPED_CONTROL = /(?!\n)[\p{Cc}\u202e]/u;

test("control characters are escaped wherever user-supplied text is printed", async () => {
  const shell = createShell();
  const receiver = await startReceiver();
  receiver.replyWith({ status: 400, body: CONTROL_SEQUENCES });
  const service = await shell.serve("--allow-private");
  const listener = await shell.listen();
  const tenant = ["--tenant", "ac\u202eme"];
  const fields = [
    "--description",
    "one\nState  forged\r\u202e",
    "--metadata",
    JSON.stringify({ [CONTROL_SEQUENCES]: CONTROL_SEQUENCES }),
  ];
  const endpoint = await shell.addEndpoint(receiver.url, ...tenant, ...fields);
  await shell.addEndpoint(listener.url, ...tenant);
  const event = await shell.runJson("send", "a\u202eb", ...tenant, "--data", JSON.stringify(CONTROL_SEQUENCES));
  const [delivery] = await shell.waitForDeliveries("failed", 1);
  await listener.waitForOutput(/verified/);
  await fetch(listener.url, { method: "POST", body: CONTROL_SEQUENCES, headers: { "webhook-id": "\u009b2J" } });
  await listener.waitForOutput(/rejected/);

  const commands = [
    ["endpoints"],
    ["endpoints", "get", endpoint.id],
    ["events"],
    ["events", "get", event.id],
    ["deliveries"],
    ["deliveries", "get", delivery.id],
    ["explain", event.id],
    ["endpoints", "get", CONTROL_SEQUENCES],
    [
      "send",
      "--file",
      shell.write(
        "bad.jsonl",
        `${JSON.stringify({ type: "a", data: 1, [CONTROL_SEQUENCES]: 1 })}\n${CONTROL_SEQUENCES}`,
      ),
    ],
    [CONTROL_SEQUENCES],
  ];
  const runs = [await listener.stop(), await service.stop()];
  for (const args of commands) runs.push(await shell.run(...args), await shell.run("--json", ...args));
  for (const { stdout, stderr } of runs) {
    expect(stdout + stderr).not.toMatch(UNESCAPED_CONTROL);
    // The text did reach the output. `explain` replaces such characters in the response that it quotes.
    expect(stdout + stderr).toMatch(/\\u202e|\ufffd/);
    expect(stdout).not.toMatch(/^State +forged/m);
  }
  expect(runs[0]?.stdout).toContain(ESCAPED_SEQUENCES);
  expect((await shell.runJson("endpoints", "get", endpoint.id)).metadata).toEqual({
    [CONTROL_SEQUENCES]: CONTROL_SEQUENCES,
  });
});

test("escaped JSON reads back as the same value", async () => {
  const roundTrip = fc.property(fc.string({ unit: "binary" }), (text) => {
    const json = toJson({ [text]: text + CONTROL_SEQUENCES });
    expect(json).not.toMatch(UNESCAPED_CONTROL);
    expect(JSON.parse(json)).toEqual({ [text]: text + CONTROL_SEQUENCES });
  });
  await fc.assert(roundTrip, { seed: 1 });
});

test("columns align after wide and combining characters", () => {
  const lines = formatTable({ NAME: (name: string) => name, N: () => 1 }, ["東京都", "Zoe\u0308"]).split("\n");
  expect(lines).toEqual(["NAME    N", "東京都  1", "Zoe\u0308     1"]);
  const emoji = formatTable({ NAME: (name: string) => name, N: () => 1 }, ["👍🏽", "ＡＢ"]).split("\n");
  expect(emoji.slice(1)).toEqual(["👍🏽    1", "ＡＢ  1"]);
});

test("a mistyped argument is not repeated with its password or secret", async () => {
  const shell = createShell();
  const invalidCommands = [
    ["migrate", "--databse=postgres://app:private@127.0.0.1/app"],
    ["migrate", "--database", "mongodb://app:private@127.0.0.1/app"],
    ["migrate", "--database", "mysql://app:private/#@127.0.0.1/app"],
    ["migrate", "--database", "app:private@127.0.0.1/app"],
    ["migrate", "--database", "postgres://app:private/#@127.0.0.1/app"],
    ["listen", "--secrt=whsec_privateprivateprivate"],
  ];
  for (const args of invalidCommands) {
    expect(await shell.run(...args)).toEqual({ code: 2, stdout: "", stderr: expect.not.stringContaining("private") });
  }
});

function hasScript() {
  try {
    return execFileSync("script", ["--version"]).includes("util-linux");
  } catch {
    return false;
  }
}

test.skipIf(!hasScript())("a terminal gets a progress bar, and a pipe does not", async () => {
  const shell = (await createInitializedShell()).with({ TERM: "xterm" });
  const args = ["send", "--file", shell.write("events.jsonl", '{"type":"a","data":1}\n')];
  const line = [...COMMAND, ...args].map((word) => `'${word}'`).join(" ");
  const { stdout } = await startProcess(["script", "-qec", line, "/dev/null"], shell.directory, shell.env).exited;
  expect(stdout).toMatch(/█+ 100% 1 event published.*1 event published\./s);
  expect(await shell.run(...args)).toEqual({ code: 0, stdout: "1 event published.\n", stderr: "" });
});
