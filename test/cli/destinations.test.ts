import { expect, onTestFinished, test } from "vitest";
import { startSqsEmulator } from "../support/sqs.ts";
import { createInitializedShell, createShell, startReceiver } from "./support.ts";

test("serve delivers to a queue that a variable enables, and with an OAuth2 token", async () => {
  const emulator = await startSqsEmulator();
  onTestFinished(emulator.close);
  const [queue, receiver, tokenServer] = await Promise.all([emulator.createQueue(), startReceiver(), startReceiver()]);
  tokenServer.replyWith({ status: 200, body: '{"access_token":"access-token","token_type":"bearer"}' });
  const shell = createShell().with({ HOOKLANE_ALLOW_PRIVATE: "true" });
  const service = await shell.with({ HOOKLANE_ENABLE_DESTINATION: "rabbitmq, sqs" }).serve();

  const file = shell.write("queue.json", JSON.stringify(queue.destination));
  const created = await shell.run("endpoints", "create", "--destination", `@${file}`);
  expect(created.stdout).toMatch(/^Destination +\{"type":"sqs".*"secretAccessKey":"\*{8}"\}$/m);
  expect((await service.post("/v1/endpoints", { destination: queue.destination })).status).toBe(201);
  const oauth2 = { tokenUrl: tokenServer.url, clientId: "shop", clientSecret: "s3cret" };
  const { id } = await shell.addEndpoint(receiver.url, "--oauth2", JSON.stringify(oauth2));

  await service.post("/v1/events", { type: "order.created", data: { id: 1 } });
  await shell.waitForDeliveries("delivered", 3);
  expect(await queue.consume()).toHaveLength(2);
  expect(receiver.requests[0].headers.authorization).toBe("Bearer access-token");
  expect((await shell.runJson("endpoints", "update", id, "--reset", "oauth2")).oauth2).toBeNull();
});

test("an unknown destination type and a missing address are rejected", async () => {
  const shell = await createInitializedShell();
  expect((await shell.run("worker", "--enable-destination", "kafka")).stderr).toContain(
    'accepts rabbitmq and sqs, not "kafka"',
  );
  expect(await shell.run("endpoints", "create")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("url is required"),
  });
});
