import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { readLines } from "../../src/cli/publish/lines.ts";
import { createInitializedShell, parseJsonLines, type Shell, startReceiver } from "./support.ts";

const DATA = [
  '{"id":9007199254740993,"price":1.10}',
  '{"name":"Zoë 东京 🚀"}',
  "[123456789012345678901234567890,1e400]",
];
const LINES = DATA.map((data) => `{"type":"order.created","data":${data}}`);

const createNumberedLines = (count: number, from = 1) =>
  Array.from({ length: count }, (_, index) => `{"type":"n","data":${from + index}}\n`).join("");

/** Returns the `data` of each received body, in order. */
async function deliver(shell: Shell, publish: () => Promise<unknown>, count: number) {
  const receiver = await startReceiver();
  await shell.addEndpoint(receiver.url, "--ordered");
  await publish();
  await shell.serve("--allow-private");
  await shell.waitForDeliveries("delivered", count);
  return receiver.requests.map(({ body }) => body.replace(/^.*?"data":(.*)}$/s, "$1"));
}

test("a BOM, CRLF and blank lines do not change the delivered data", async () => {
  const shell = await createInitializedShell();
  const files = [
    `${LINES.join("\n")}\n`,
    LINES.join("\n"),
    `\ufeff${LINES.join("\r\n")}\r\n`,
    `\ufeff\r\n\n  ${LINES.join(" \t\n \r\n\n")}\n\n`,
    LINES.map((line) => `\ufeff${line}\n`).join(""),
  ];
  const publish = async () => {
    for (const file of files) {
      const summary = await shell.runJson("send", "--file", shell.write("events.jsonl", file));
      expect(summary).toMatchObject({ sent: 3, bad: 0, complete: true });
    }
  };
  expect(await deliver(shell, publish, 15)).toEqual(files.flatMap(() => DATA));
});

test("one event's data arrives as written, from the flag, a file or standard input", async () => {
  const shell = await createInitializedShell();
  const [data] = DATA as [string];
  const publish = async () => {
    expect((await shell.run("send", "a", "--data", data)).stdout).toMatch(/^[\da-f-]{36}\n$/);
    await shell.runJson("send", "a", "--data", `@${shell.write("data.json", `\ufeff${data}\r\n`)}`);
    const piped = shell.start("send", "a", "--data", "@-");
    piped.child.stdin.end(data);
    await piped.exited;
    await shell.runJson("send", "a", "--body", `{"data":${data}}`, "--broadcast");
  };
  expect(await deliver(shell, publish, 4)).toEqual([data, data, data, data]);
});

test("a value that begins like a short flag is still a value", async () => {
  const shell = await createInitializedShell();
  await shell.run("send", "a", "--data", "{}", "--idempotency-key", "-Vx3");
  expect((await shell.runJson("events")).items).toMatchObject([{ idempotencyKey: "-Vx3" }]);
});

test("bad lines are reported by number, and the others are published", async () => {
  const shell = await createInitializedShell();
  const lines = [
    '{"type":"a","data":1}',
    "",
    '{"type":"a","data":',
    '{"data":1}',
    "42",
    '{"type":"a","data":"caf\xe9"}',
    '{"type":"a","data":1,"tenant":"acme"}',
    `{"type":"a","data":"${"x".repeat(10_000_000)}"}`,
    '{"type":"a","data":2}',
  ];
  const file = shell.write("events.jsonl", Buffer.from(lines.join("\r\n"), "latin1"));
  const dry = await shell.run("send", "--file", file, "--dry-run");
  expect(dry).toMatchObject({ code: 1, stdout: "2 events valid, 6 bad lines. Nothing was stored.\n" });
  expect(dry.stderr.trimEnd().split("\n")).toEqual(
    [
      /^line 3: .*not valid JSON/,
      /^line 4: .*type/,
      /^line 5: .*object/,
      /^line 6: .*UTF-8/,
      /^line 7: .*"tenant"/,
      /^line 8: .*longer/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect((await shell.runJson("events")).items).toEqual([]);

  const { code, stdout, stderr } = await shell.run("send", "--file", file, "--json");
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, sent: 2, bad: 6, lastLine: 9 });
  expect(parseJsonLines(stderr).map(({ line }) => line)).toEqual([3, 4, 5, 6, 7, 8]);
  expect((await shell.runJson("events")).items).toHaveLength(2);
});

test("common JSON errors of exporters get a hint", async () => {
  const shell = await createInitializedShell();
  const lines = ['{"type":"a","data":{"n": NaN}}', `${LINES[0]},`, LINES.join("\r")];
  const { stderr } = await shell.run("send", "--file", shell.write("events.jsonl", lines.join("\n")));
  expect(stderr).toMatch(/^line 1: .*no NaN.*\nline 2: .*comma.*\nline 3: .*CR alone/);
});

test("a file in another format is rejected entirely", async () => {
  const shell = await createInitializedShell();
  const files: [string | Buffer, string][] = [
    [`[\n${LINES.join(",\n")}\n]`, "jq -c '.[]'"],
    [`{\n"type": "a",\n"data":\n${LINES[0]}\n}`, "jq -c ."],
    [Buffer.from(`\ufeff${LINES.join("\r\n")}`, "utf16le"), "UTF-8"],
  ];
  for (const [content, hint] of files) {
    const result = await shell.run("send", "--file", shell.write("events.json", content));
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(hint) });
  }
  expect((await shell.run("send", "--file", "missing.jsonl")).stderr).toContain('Cannot read "missing.jsonl"');
  expect((await shell.run("send", "events.json")).stderr).toContain("--file");
  expect((await shell.runJson("events")).items).toEqual([]);
});

test("flags supply omitted fields, --tenant is enforced, and keys make a file safe to repeat", async () => {
  const shell = await createInitializedShell();
  const lines = ['{"data":1,"idempotencyKey":"k"}', '{"data":2,"idempotencyKey":"k"}', '{"data":3,"tenantId":"other"}'];
  const args = ["send", "a", "--tenant", "acme", "--file", shell.write("events.jsonl", lines.join("\n"))];
  expect((await shell.run(...args)).stdout).toBe("1 event published, 1 repeated key, 1 bad line.\n");
  expect((await shell.run(...args)).stdout).toBe("0 events published, 2 repeated keys, 1 bad line.\n");
  expect((await shell.runJson("events")).items).toMatchObject([{ type: "a", tenantId: "acme" }]);
});

test("a null field counts as absent, so the flags fill it in", async () => {
  const shell = await createInitializedShell();
  const line = '{"type":null,"tenantId":null,"subject":null,"ttl":null,"data":null,"body":"{}"}';
  await shell.runJson("send", "a", "--tenant", "acme", "--subject", "ann", "--file", shell.write("events.jsonl", line));
  expect((await shell.runJson("events")).items).toMatchObject([{ type: "a", tenantId: "acme", subject: "ann" }]);
});

test("a pipe is published incrementally, and resumes from the reported line after an interrupt", async () => {
  const shell = await createInitializedShell();
  const publish = async () => {
    const sending = shell.start("send", "--file", "-");
    sending.child.stdin.write(`${createNumberedLines(3)}{"type":"n","da`);
    await expect.poll(async () => (await shell.runJson("events")).items).toHaveLength(3);
    expect(await sending.stop("SIGINT")).toEqual({
      code: 130,
      stdout: "3 events published. Stopped early: continue with --from-line 4.\n",
      stderr: "",
    });
    await shell.runJson("send", "--file", shell.write("events.jsonl", createNumberedLines(5)), "--from-line", "4");
  };
  expect(await deliver(shell, publish, 5)).toEqual(["1", "2", "3", "4", "5"]);
});

test("when the database rejects a batch, none after it is stored, and a pipe that stays open is not waited for", async () => {
  const shell = await createInitializedShell();
  const db = new Database(shell.path(".hooklane/hooklane.db"));
  onTestFinished(() => void db.close());
  db.exec(`create trigger reject_event before insert on hooklane_events when new.type = 'rejected'
    begin select raise(abort, 'disk full'); end`);
  const readStoredData = () => db.prepare("select body ->> 'data' from hooklane_events order by seq").pluck().all();
  const rejectedLine = '{"type":"rejected","data":0}\n';

  const file = shell.write(
    "events.jsonl",
    `${createNumberedLines(8_000)}${rejectedLine}${createNumberedLines(8_000, 8_002)}`,
  );
  const { code, stdout } = await shell.run("send", "--file", file, "--json");
  const { lastLine, complete } = JSON.parse(stdout);
  expect([code, complete]).toEqual([1, false]);
  expect(lastLine).toBeGreaterThan(0);
  expect(readStoredData()).toEqual(Array.from({ length: lastLine }, (_, index) => index + 1));

  const sending = shell.start("send", "--file", "-");
  sending.child.stdin.write(rejectedLine);
  expect(await sending.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("disk full") });
});

test("a file is published in full when the output is closed, and a list exits without an error", async () => {
  const shell = await createInitializedShell();
  const sending = shell.start("send", "--file", shell.write("events.jsonl", `bad\n${createNumberedLines(8_000)}`));
  sending.child.stdout.destroy();
  sending.child.stderr.destroy();
  await sending.exited;
  expect((await shell.runJson("events", "--all")).items).toHaveLength(8_000);

  const listing = shell.start("events", "--all");
  listing.child.stdout.once("data", () => listing.child.stdout.destroy());
  expect(await listing.exited).toMatchObject({ code: 0, stderr: "" });
});

test("lines are the same for every chunk size", async () => {
  const bytes = Buffer.from("é東\r\n\n0123456789x\n0123456789\n🚀");
  for (let size = 1; size <= bytes.length; size++) {
    const chunks = (async function* () {
      for (let index = 0; index < bytes.length; index += size) yield bytes.subarray(index, index + size);
    })();
    const parsedLines = [];
    for await (const lines of readLines(chunks, 10))
      parsedLines.push(...lines.map((line) => `${line.number}:${line.bytes}`));
    expect(parsedLines).toEqual(["1:é東\r", "2:", "3:null", "4:0123456789", "5:🚀"]);
  }
});
