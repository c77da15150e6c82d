import { expect, test } from "vitest";
import { createShell, startReceiver } from "./support.ts";

test("deliveries are found by search and response status, and changed in bulk after a dry run", async () => {
  const shell = createShell();
  await shell.serve("--allow-private");
  const receiver = await startReceiver();
  const { id: endpointId } = await shell.addEndpoint(receiver.url, "--ordered", "--retry", '{"delays":["1d"]}');
  receiver.replyWith({ status: 400, headers: { "x-request-id": "trace-41" } }, 500);
  for (const key of ["first", "second"]) await shell.run("send", "ping", "--data", "{}", "--idempotency-key", key);
  const list = async (...flags: string[]) => (await shell.runJson("deliveries", ...flags)).items;
  const getOutput = async (...args: string[]) => (await shell.run(...args)).stdout;

  await expect.poll(() => list("--response-status", "500")).toMatchObject([{ status: "pending" }]);
  const [failed] = await list("--response-status", "4XX");
  expect(await list("--search", "first")).toEqual([failed]);
  expect(await getOutput("deliveries", "get", failed.id)).toMatch(/RESPONSE HEADERS\n(.*\n)*? +x-request-id: trace-41/);
  await expect.poll(() => getOutput("doctor")).toContain(`1 endpoint failing, such as ${endpointId}`);
  expect(await getOutput("deliveries", "retry-failed", "--dry-run")).toBe("Would queue 1 delivery again.\n");

  const cancelPending = ["deliveries", "cancel-pending", "--endpoint", endpointId];
  expect(await getOutput(...cancelPending, "--dry-run")).toBe("Would cancel 1 delivery.\n");
  expect(await getOutput(...cancelPending)).toBe("Cancelled 1 delivery.\n");
});
