import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("the transport does not load Node's copy of undici beside its own", async () => {
  const transport = import.meta.resolve("../../../src/destinations/http/http-transport.ts");
  const script = `await import("${transport}"); console.log(process.moduleLoadList.join())`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", script]);
  expect(stdout).toContain("NativeModule http");
  expect(stdout).not.toContain("internal/deps/undici");
});
