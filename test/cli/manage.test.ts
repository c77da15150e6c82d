import { expect, test } from "vitest";
import { generateSecret } from "../../src/crypto/secret.ts";
import { CONFIG_IMPORTS, createInitializedShell, createShell, startReceiver } from "./support.ts";

const UNKNOWN_ID = "01890000-0000-7000-8000-000000000000";

test("an endpoint's fields are set, changed and reset by flags", async () => {
  const shell = await createInitializedShell();
  const url = `${(await startReceiver()).url}/hooks`;
  const secret = generateSecret();
  const { id, ...created } = await shell.addEndpoint(
    url,
    ...["--tenant", "acme", "--type", "order.*, invoice.paid", "--type", "x", "--channel", "eu", "--ordered"],
    ...["--match", '{"plan":"pro"}', "--retry", '{"maxAttempts":3}', "--metadata", '{"team":7}', "--timeout", "5s"],
    ...["--rate-limit", "0.5", "--description", "Orders", "--secret", `@${shell.write("secret", `${secret}\r\n`)}`],
    ...["--header", `@${shell.write("headers", "\ufeffX-One: a:b\r\n\r\nX-Two: c\r\n")}`],
  );
  expect(created).toMatchObject({
    ...{ url, secret, tenantId: "acme", types: ["order.*", "invoice.paid", "x"], channels: ["eu"], ordered: true },
    ...{ match: { plan: "pro" }, retry: { maxAttempts: 3 }, metadata: { team: 7 }, timeout: 5_000, rateLimit: 0.5 },
  });
  expect(Object.keys(created.headers).map((name) => name.toLowerCase())).toEqual(["x-one", "x-two"]);

  const updated = await shell.runJson("endpoints", "update", id, "--concurrency", "4", "--reset", "ordered,header");
  expect(updated).toMatchObject({ concurrency: 4, ordered: false, description: "Orders" });
  expect(updated.headers).toEqual({});

  const { stdout } = await shell.run("endpoints", "get", id);
  expect(stdout).toMatch(/^Types +order\.\*, invoice\.paid, x$/m);
  expect(stdout).not.toContain("whsec_");
  expect((await shell.run("endpoints", "secret", id)).stdout).toBe(`${secret}\n`);
  expect((await shell.runJson("endpoints", "rotate-secret", id, "--overlap", "1h")).secret).not.toBe(secret);
});

test("endpoints change state, and are listed by page, tenant and state", async () => {
  const shell = await createInitializedShell();
  const url = `${(await startReceiver()).url}/hooks`;
  const first = await shell.addEndpoint(url, "--tenant", "acme");
  const second = await shell.addEndpoint(url);
  const listIds = async (...args: string[]) =>
    (await shell.runJson("endpoints", ...args)).items.map(({ id }: never) => id);

  expect(await shell.runJson("endpoints", "pause", first.id, "--reason", "moving")).toMatchObject({
    stateReason: "moving",
  });
  expect((await shell.run("endpoints", "disable", second.id)).stdout).toBe(`${url} is disabled.\n`);
  expect(await listIds("--state", "paused")).toEqual([first.id]);
  expect(await listIds("list", "--no-tenant")).toEqual([second.id]);
  expect(await shell.runJson("endpoints", "resume", first.id)).toMatchObject({ state: "active" });
  expect(await shell.runJson("endpoints", "enable", second.id)).toMatchObject({ state: "active" });

  const page = await shell.run("endpoints", "--limit", "1");
  expect(page.stdout).toMatch(new RegExp(`^ID +TENANT +STATE +URL +TYPES\n${first.id} +acme +active +${url} +\\*\n$`));
  expect(await listIds(/--cursor=\S+/.exec(page.stderr)?.[0] as string)).toEqual([second.id]);
  await shell.runJson("endpoints", "delete", first.id);
  expect(await listIds("--tenant", "acme", "--all")).toEqual([]);
});

test("a failure is found, explained, retried and replayed", async () => {
  const shell = createShell();
  const receiver = await startReceiver();
  receiver.replyWith({ status: 400, body: "no such order" });
  await shell.serve("--allow-private");
  const endpoint = await shell.addEndpoint(receiver.url);
  const event = await shell.runJson("send", "order.created", "--data", '{"id":7}', "--correlation-id", "c-1");
  const [{ id }] = await shell.waitForDeliveries("failed", 1);

  expect((await shell.runJson("deliveries", "--correlation-id", "c-1", "--since", "1h")).items).toHaveLength(1);
  expect((await shell.runJson("deliveries", "--until", "1h")).items).toEqual([]);
  expect((await shell.run("deliveries", "get", id)).stdout).toMatch(/"id":7.*RESPONSE\n {2}no such order/s);
  expect((await shell.run("explain", event.id)).stdout).toMatch(new RegExp(`${endpoint.id} .* failed .*400`));
  expect(await shell.run("deliveries", "cancel", id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is failed"),
  });

  expect(await shell.runJson("deliveries", "retry-failed", "--endpoint", endpoint.id)).toMatchObject({ retried: 1 });
  await shell.waitForDeliveries("failed", 1);
  receiver.replyWith(204);
  await shell.runJson("deliveries", "retry", id, "--reason", "fixed");
  await shell.waitForDeliveries("delivered", 1);
  expect((await shell.run("deliveries", "attempts", id)).stdout.match(/\d{3}$/gm)).toEqual(["400", "400", "204"]);

  expect(await shell.runJson("events", "replay", event.id)).toMatchObject({ deliveriesCreated: 1 });
  await shell.runJson("endpoints", "test", endpoint.id, "--data", '{"id":9007199254740993}');
  await shell.waitForDeliveries("delivered", 3);
  expect(receiver.requests.map(({ body }) => body).join()).toContain('{"id":9007199254740993}');
  expect((await shell.run("endpoints", "stats", endpoint.id)).stdout).toMatch(/^total +5 +3 /m);
});

test("recover counts, and then sends, what a disabled endpoint missed", async () => {
  const shell = createShell();
  const receiver = await startReceiver();
  await shell.serve("--allow-private");
  const { id } = await shell.addEndpoint(receiver.url);
  await shell.runJson("endpoints", "disable", id);
  await shell.runJson("send", "a", "--file", shell.write("events.jsonl", '{"data":1}\n{"data":2}'));
  await shell.runJson("endpoints", "enable", id);
  await expect
    .poll(async () => (await shell.run("recover", id, "--since", "1d", "--dry-run")).stdout)
    .toBe("2 events scanned, 2 missing. Nothing was queued.\n");
  expect(receiver.requests).toEqual([]);
  expect(await shell.runJson("recover", id, "--since", "1d")).toMatchObject({ queued: 2, complete: true });
  await shell.waitForDeliveries("delivered", 2);
  expect(await shell.runJson("recover", id)).toMatchObject({ queued: 0 });
});

test("invalid commands get their exit code and a hint", async () => {
  const shell = await createInitializedShell();
  const invalidCommands: [string[], number, string][] = [
    [["sendd"], 2, "Did you mean send?"],
    [["endpoints", "lst"], 2, "no such action"],
    [["serve", "--host", ""], 2, "empty"],
    [["serve", "--port", "80a"], 2, "must be an integer"],
    [["send", "a", "--data", "{id:1}"], 2, "--data: This is not valid JSON"],
    [["send", "a", "--data", "1", "--tenant", ""], 2, "empty"],
    [["send", "a", "--data", "1", "--ttl", "30"], 2, "unit"],
    [["deliveries", "--since", "2027-01-31 09:00"], 2, "zone"],
    [["endpoints", "update", UNKNOWN_ID], 2, "Nothing to change"],
    [["endpoints", "update", UNKNOWN_ID, "--metadata", '{"id":9007199254740993}'], 2, "rounded"],
    [["endpoints", "--database", "typo.db"], 3, "does not exist"],
    [["endpoints", "--dir", "elsewhere"], 3, "hooklane serve"],
    [["endpoints", "get", UNKNOWN_ID], 4, "no endpoint"],
    [["deliveries", "attempts", "12345"], 4, "no delivery"],
    [["explain", UNKNOWN_ID], 4, "no event"],
  ];
  for (const [args, code, hint] of invalidCommands) {
    expect(await shell.run(...args), args.join(" ")).toEqual({
      code,
      stdout: "",
      stderr: expect.stringContaining(hint),
    });
  }
  const { stderr } = await shell.run("events", "get", UNKNOWN_ID, "--json");
  expect(JSON.parse(stderr)).toEqual({ error: { code: "NOT_FOUND", message: expect.stringContaining(UNKNOWN_ID) } });
});

test("--config applies the app's schemas, filters and vault, and exits although the app has a timer", async () => {
  const config = `${CONFIG_IMPORTS}
    const reverse = async (text) => [...text].reverse().join("");
    const validate = (value) => (typeof value === "number" ? { value } : { issues: [{ message: "must be a number" }] });
    setInterval(() => {}, 1000);
    export default async () => createHooklane({
      store: sqlite("app.db"),
      network: { allowPrivate: true },
      events: { n: { "~standard": { version: 1, vendor: "test", validate } } },
      filters: { even: ({ data }) => data % 2 === 0 },
      vault: { encrypt: reverse, decrypt: reverse },
    });
    export const http = { portal: { name: "Acme Hooks" } };`;
  const plain = createShell();
  const shell = plain.with({ HOOKLANE_CONFIG: plain.write("app.mjs", config) });
  const receiver = await startReceiver();
  const service = await plain.serve("--config", "app.mjs");
  await shell.runJson("endpoints", "create", receiver.url, "--filter", "even");
  const sent = await shell.run("send", "n", "--file", shell.write("n.jsonl", '{"data":1}\n{"data":2}\n{"data":"3"}'));
  expect(sent.stderr).toMatch(/^line 3: .*must be a number/);
  await shell.waitForDeliveries("delivered", 1);
  await shell.waitForDeliveries("skipped", 1);
  expect(await (await fetch(`${service.url}/portal`)).text()).toContain("Acme Hooks");

  expect((await plain.run("endpoints")).stderr).toContain("--config app.mjs");
  expect((await plain.run("worker", "--database", "app.db")).stderr).toMatch(/vault.*--config/);
  expect((await shell.run("worker", "--allow-http")).stderr).toContain("--allow-http cannot be used with --config");
  const other = shell.write("other.cjs", "module.exports = {};");
  expect((await plain.run("endpoints", "--config", other)).stderr).toContain("exports no Hooklane instance");
  expect((await service.stop()).code).toBe(0);
});
