import { expect, test } from "vitest";
import { createInitializedShell, startReceiver } from "./support.ts";

test("--success-status sets successStatuses, and --reset clears it", async () => {
  const shell = await createInitializedShell();
  const flags = ["--success-status", "302, 303", "--success-status", "409"];
  const { id, successStatuses } = await shell.addEndpoint((await startReceiver()).url, ...flags);
  expect(successStatuses).toEqual([302, 303, 409]);
  expect((await shell.run("endpoints", "get", id)).stdout).toMatch(/^Success statuses +2xx, 302, 303, 409$/m);
  expect((await shell.runJson("endpoints", "update", id, "--reset", "success-status")).successStatuses).toEqual([]);
});
