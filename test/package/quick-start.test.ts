import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { omitHooklaneVariables, startProcess } from "../cli/process.ts";
import { createCleanEnvironment, installApp } from "./support.ts";

test("the quick start delivers a verified webhook, and accepted events survive a SIGKILL", async () => {
  const { directory } = await installApp({ sqlite: true });
  const manual = readFileSync(join(directory, "node_modules/hooklane/docs/standalone.md"), "utf8");
  const quickStart = manual.split(/^## /m).find((section) => section.startsWith("Quick start")) as string;
  const commands = [...quickStart.matchAll(/```sh\n(.*?)```/gs)].map(([, command]) => command as string);
  expect(commands.map((command) => command.split(" ", 1)[0])).toEqual(["npx", "npx", "curl", "curl"]);
  const [serve, listen, addEndpoint, publish] = commands as [string, string, string, string];

  const env = omitHooklaneVariables(createCleanEnvironment({ no_proxy: "127.0.0.1" }));
  const startCommand = (command: string) => startProcess(["sh", "-c", command], directory, env);
  const runForJson = async (command: string) => JSON.parse((await startCommand(command).exited).stdout);

  // The ports are the documented ones. The test sends nothing until its own processes have bound both.
  const service = startCommand(serve);
  const listener = startCommand(listen);
  await service.waitForOutput(/Serving/);
  await listener.waitForOutput(/Listening/, "stderr");
  const endpoint = await runForJson(addEndpoint);
  const { id } = await runForJson(publish);
  await listener.waitForOutput(new RegExp(`verified 204 POST /hooks ${id}\n.*"data":\\{"id": ?9007199254740993\\}`));

  // Paused, so that none of the events can be delivered before the kill.
  expect((await startCommand(`npx hooklane endpoints pause ${endpoint.id}`).exited).code).toBe(0);
  const accepted = await Promise.all(Array.from({ length: 20 }, () => runForJson(publish)));
  await service.stop("SIGKILL");
  expect(listener.output.stdout.match(/verified/g)).toHaveLength(1);

  expect((await startCommand(`npx hooklane endpoints resume ${endpoint.id}`).exited).code).toBe(0);
  await startCommand(serve).waitForOutput(/Serving/);
  for (const event of accepted) await listener.waitForOutput(new RegExp(`verified 204 POST /hooks ${event.id}`));
});
