import { hash } from "node:crypto";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqs } from "hooklane/sqs";
import { destinationConformanceChecks } from "hooklane/testing";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { onEachDatabase, onSqlite } from "../../support/fixtures.ts";
import { AWS_KEYS, startSqsEmulator } from "../../support/sqs.ts";
import { startTcpProxy } from "../../support/tcp-proxy.ts";
import { startHttpServer } from "../http/servers.ts";
import { createEvents, deliverEvent, getDelivery } from "./support.ts";

const destinations = { sqs: sqs() };

// The SDK caches the shared files, so this applies from the first client on. Every address in it is `ambientServer`.
const ambientRequests: unknown[] = [];

const ambientServer = createServer(
  (request, response) => ambientRequests.push(request.url) && response.writeHead(404).end(),
);
await new Promise<void>((resolve) => ambientServer.listen(0, "127.0.0.1", resolve));
const ambientUrl = `http://127.0.0.1:${(ambientServer.address() as { port: number }).port}`;
const ambientFile = join(tmpdir(), "hooklane-missing-aws-config");
const ambientVariables = {
  AWS_ACCESS_KEY_ID: "AKIAWORKERKEY",
  AWS_SECRET_ACCESS_KEY: "worker-secret",
  AWS_SESSION_TOKEN: "worker-token",
  AWS_CONFIG_FILE: ambientFile,
  AWS_SHARED_CREDENTIALS_FILE: ambientFile,
  AWS_DEFAULTS_MODE: "auto",
  AWS_ENDPOINT_URL: ambientUrl,
  AWS_EC2_METADATA_SERVICE_ENDPOINT: ambientUrl,
  AWS_CONTAINER_CREDENTIALS_FULL_URI: ambientUrl,
  AWS_LAMBDA_FUNCTION_NAME: "worker-function",
  _X_AMZN_TRACE_ID: "Root=worker-trace",
};
for (const [name, value] of Object.entries(ambientVariables)) vi.stubEnv(name, value);

// Hoisted, because the emulator imports the SDK, which keeps its own reference to `readFile`.
const { readPaths, readFileSpy } = vi.hoisted(() => {
  const promises = process.getBuiltinModule("node:fs/promises");
  const { readFile } = promises;
  const readPaths: unknown[] = [];
  const readFileSpy = vi.spyOn(promises, "readFile").mockImplementation((path, options) => {
    readPaths.push(path);
    return readFile(path, options);
  });
  return { readPaths, readFileSpy };
});

const emulator = await startSqsEmulator();
afterAll(async () => {
  readFileSpy.mockRestore();
  ambientServer.close();
  await emulator.close();
});

/** Returns a `destination` whose server gives this response to every request. */
async function startScriptedQueue(status: number, body: object | string) {
  const server = await startHttpServer((_, response) =>
    response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body)),
  );
  return { ...server, destination: { type: "sqs", queueUrl: `${server.url}123456789012/orders`, ...AWS_KEYS } };
}

describe.for([{ isFifo: false }, { isFifo: true }])("conformance with %o", (options) => {
  const subject = { destination: sqs(), createQueue: () => emulator.createQueue(options) };
  for (const { name, run } of destinationConformanceChecks(subject)) test(name, run);
});

onEachDatabase((test) => {
  test("a FIFO queue gets each orderingKey as a group, in order", async ({ open }) => {
    const hooks = await open({ destinations });
    const queue = await emulator.createQueue({ isFifo: true });
    await hooks.endpoints.create({ destination: queue.destination, ordered: "key" });
    const keys = ["order-1", "order-2", "größe 3", undefined];
    const sent = await hooks.sendMany(createEvents(20, (index) => ({ orderingKey: keys[index % 4] })));
    await hooks.drain();
    const messages = await queue.consume();
    const groups = Object.groupBy(messages, ({ groupId }) => groupId);
    const getData = (groupId: string) => groups[groupId]?.map(({ body }) => JSON.parse(body).data);
    expect(getData("order-1")).toEqual([0, 4, 8, 12, 16]);
    expect(getData("order-2")).toEqual([1, 5, 9, 13, 17]);
    expect(getData(hash("sha256", "größe 3"))).toEqual([2, 6, 10, 14, 18]);
    expect(getData(sent[3].id)).toEqual([3]);
    const { lastAttempt } = await getDelivery(hooks, messages[0].headers["webhook-id"]);
    expect(JSON.parse(lastAttempt?.responseBody ?? "")).toMatchObject({ MessageId: messages[0].messageId });
  });
});

onSqlite((test) => {
  test.for([{ ordered: true }, { ordered: "key", batch: { maxEvents: 3 } }] as const)(
    "with %o, a FIFO queue gets one group",
    async (settings, { open }) => {
      const hooks = await open({ destinations });
      const queue = await emulator.createQueue({ isFifo: true });
      const { id } = await hooks.endpoints.create({ destination: queue.destination, ...settings });
      await hooks.sendMany(createEvents(9, (index) => ({ orderingKey: `order-${index}` })));
      await hooks.drain();
      const messages = await queue.consume();
      expect(new Set(messages.map(({ groupId }) => groupId))).toEqual(new Set([id]));
      expect(messages.flatMap(({ body }) => JSON.parse(body).events ?? JSON.parse(body))).toHaveLength(9);
    },
  );

  test("a FIFO queue drops the retry of a message whose response was lost", async ({ open, clock }) => {
    const hooks = await open({ destinations, retry: { delays: ["1h"] } });
    const queue = await emulator.createQueue({ isFifo: true });
    const proxy = await startTcpProxy(queue.destination.queueUrl);
    await hooks.endpoints.create({ destination: { ...queue.destination, queueUrl: proxy.url } });
    await hooks.start();
    await deliverEvent(hooks);
    proxy.resetOnResponse(/MessageId/);
    const { eventId } = await deliverEvent(hooks);
    await clock.advance("2h");
    await expect.poll(async () => (await getDelivery(hooks, eventId)).status).toBe("delivered");
    expect((await queue.consume()).filter(({ headers }) => headers["webhook-id"] === eventId)).toHaveLength(1);
  });

  test("two endpoints on one FIFO queue each add their message", async ({ open }) => {
    const hooks = await open({ destinations });
    const { destination, consume } = await emulator.createQueue({ isFifo: true });
    await hooks.endpoints.create({ destination });
    await hooks.endpoints.create({ destination });
    await deliverEvent(hooks);
    expect(await consume()).toHaveLength(2);
  });

  test.for([
    [{}, "x".repeat(1_048_576), "the maximum for Amazon SQS"],
    [{ MaximumMessageSize: "1024" }, "x".repeat(2_000), "must be shorter than 1024 bytes"],
    [{}, "\uffff", "InvalidMessageContents"],
  ] as const)(
    "a message that the queue cannot take fails without a retry (%#)",
    async ([attributes, data, error], { open }) => {
      const hooks = await open({ destinations });
      await hooks.endpoints.create({ destination: (await emulator.createQueue({ attributes })).destination });
      expect(await deliverEvent(hooks, { data })).toMatchObject({
        status: "failed",
        lastAttempt: { error: expect.stringContaining(error) },
      });
    },
  );

  test.for([
    [
      403,
      { __type: "com.amazon.coral.service#InvalidClientTokenId", message: `No ${AWS_KEYS.secretAccessKey}` },
      "SQS replied with HTTP 403 InvalidClientTokenId: No ********",
    ],
    [
      400,
      { __type: "com.amazonaws.sqs#RequestThrottled", message: "Slow down" },
      "SQS replied with HTTP 400 RequestThrottled: Slow down",
    ],
    [200, {}, "The response does not confirm the message"],
    [502, "<html>Bad Gateway</html>", "The response (HTTP 502) is not an SQS response"],
  ] as const)("the response %i %j is one request, and is retried later", async ([status, body, error], { open }) => {
    const hooks = await open({ destinations });
    const { destination, requests } = await startScriptedQueue(status, body);
    await hooks.endpoints.create({ destination });
    expect(await deliverEvent(hooks)).toMatchObject({ status: "pending", lastAttempt: { error } });
    expect(requests).toHaveLength(1);
  });

  // SQS accepts characters above U+FFFF, which the emulator rejects.
  test("a body with an emoji is sent unchanged", async ({ open }) => {
    const hooks = await open({ destinations, envelope: false });
    const body = '{"text":"😀"}';
    const { destination, requests } = await startScriptedQueue(200, { MD5OfMessageBody: hash("md5", body) });
    await hooks.endpoints.create({ destination });
    const warn = vi.spyOn(console, "warn");
    onTestFinished(() => warn.mockRestore());
    expect((await deliverEvent(hooks, { data: { text: "😀" } })).status).toBe("delivered");
    expect(warn).not.toHaveBeenCalled();
    expect(JSON.parse(requests[0].body.toString()).MessageBody).toBe(body);
  });

  test("requests use the endpoint's credentials, and nothing from the worker's environment", async ({ open }) => {
    const hooks = await open({ destinations, retry: { maxAttempts: 1 } });
    const { destination, requests } = await startScriptedQueue(200, {});
    const { id } = await hooks.endpoints.create({ destination });
    await deliverEvent(hooks);
    await hooks.endpoints.update(id, { destination: { ...destination, sessionToken: "endpoint-token" } });
    await deliverEvent(hooks);
    expect(requests.map(({ headers }) => headers["x-amz-security-token"])).toEqual([undefined, "endpoint-token"]);
    for (const { headers } of requests) {
      expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=AKIAENDPOINTKEY\/\d{8}\/us-east-1\/sqs\//);
      expect(JSON.stringify(headers)).not.toMatch(/worker/i);
    }
    expect(ambientRequests).toEqual([]);
    expect(readPaths).not.toContain(ambientFile);

    // The recorder of reads does detect a client with the SDK's defaults.
    const { SQSClient } = await import("@aws-sdk/client-sqs");
    const client = new SQSClient({ endpoint: ambientUrl, region: "us-east-1", defaultsMode: "standard" });
    onTestFinished(() => client.destroy());
    await client.config.useFipsEndpoint();
    expect(readPaths).toContain(ambientFile);
  });
});
