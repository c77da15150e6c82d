import { type Destination, DestinationError, type DestinationMessage, generateEncryptionKey } from "hooklane";
import { rabbitmq } from "hooklane/rabbitmq";
import { sqs } from "hooklane/sqs";
import { expect } from "vitest";
import { captureError } from "../../support/capture-error.ts";
import { collectNotices, onEachDatabase, onSqlite } from "../../support/fixtures.ts";
import { issueCertificate } from "../http/certificates.ts";
import { createLookup } from "../http/servers.ts";
import { deliverEvent } from "./support.ts";

const RABBITMQ = {
  type: "rabbitmq",
  url: "amqps://mq.test/prod",
  username: "shop",
  password: "s3cret",
  routingKey: "orders",
};
const SQS = {
  type: "sqs",
  queueUrl: "https://sqs.eu-west-1.amazonaws.com/123456789012/orders.fifo",
  accessKeyId: "AKIAEXAMPLE",
  secretAccessKey: "s3cret",
};

/** Has RabbitMQ's settings, and records instead of connecting. */
function createRecordingDestination(publish = async (_message: DestinationMessage) => ({})) {
  const connections: { password?: string; signal: AbortSignal }[] = [];
  const destination: Destination = {
    ...rabbitmq(),
    load:
      async () =>
      async ({ values }, { signal }) => {
        connections.push({ password: values.password, signal });
        return { publish };
      },
  };
  return { destinations: { rabbitmq: destination }, connections };
}

onEachDatabase((test) => {
  test("secret fields are encrypted, redacted, resealed, and dropped on delete", async ({ open, database }) => {
    const [oldKey, newKey] = [generateEncryptionKey(), generateEncryptionKey()];
    const { destinations, connections } = createRecordingDestination();
    const readStored = async () => JSON.stringify(await database.query("select * from hooklane.revisions"));
    const hooks = await open({ destinations, encryptionKeys: [oldKey] });
    const { id, url, destination } = await hooks.endpoints.create({ destination: RABBITMQ });
    expect([url, destination]).toEqual([
      "amqps://mq.test/prod?routingKey=orders",
      { ...RABBITMQ, password: "********" },
    ]);
    await hooks.endpoints.update(id, { url, destination: { ...RABBITMQ, ...destination, routingKey: "invoices" } });
    expect(await readStored()).not.toContain("s3cret");
    await (await open({ encryptionKeys: [newKey, oldKey] })).reseal();
    expect((await deliverEvent(await open({ destinations, encryptionKeys: [newKey] }))).status).toBe("delivered");
    expect(connections).toMatchObject([{ password: "s3cret" }]);
    expect(await readStored()).toContain("password");
    await hooks.endpoints.delete(id);
    expect(await readStored()).not.toContain("password");
  });

  test("a worker without the destination or its package holds the deliveries", async ({ open, clock }) => {
    const { destinations } = createRecordingDestination();
    const hooks = await open({ destinations });
    await hooks.endpoints.create({ destination: RABBITMQ });
    const load = () => Promise.reject(new Error("Cannot find package 'amqplib' imported from /app/index.js"));
    for (const [registered, reason] of [
      [{}, 'the destination "rabbitmq" is not registered in the worker'],
      [{ rabbitmq: { ...rabbitmq(), load } }, "the package amqplib is not installed"],
    ] as const) {
      const delivery = await deliverEvent(await open({ destinations: registered }));
      expect(delivery).toMatchObject({ status: "pending", attempts: 0 });
      expect((await hooks.events.explain(delivery.eventId)).items[0].message).toContain(reason);
      await clock.advance("1m");
    }
    await hooks.drain();
    expect((await hooks.deliveries.list({ status: "delivered" })).items).toHaveLength(2);
  });
});

// No test below sends with the built-in destinations, so nothing resolves or connects to these hosts.
onSqlite((test) => {
  const destinations = { rabbitmq: rabbitmq(), sqs: sqs() };

  test.for([
    [
      {
        type: "rabbitmq",
        url: " amqps://sh%6Fp:s3cret@MQ.test/prod\n",
        exchange: "",
        routingKey: "orders ",
        username: null,
      },
      { ...RABBITMQ, password: "********" },
    ],
    [
      { ...RABBITMQ, url: "amqps://mq.test/%2F" },
      { ...RABBITMQ, url: "amqps://mq.test", password: "********" },
    ],
    [
      { ...SQS, queueUrl: `${SQS.queueUrl}/` },
      { ...SQS, region: "eu-west-1", secretAccessKey: "********" },
    ],
  ])("%j is normalized", async ([destination, expected], { open }) => {
    const hooks = await open({ destinations });
    expect((await hooks.endpoints.create({ destination })).destination).toEqual(expected);
  });

  test("invalid values and combinations name their field", async ({ open, receiver }) => {
    const hooks = await open({ destinations: { ...destinations, small: { ...rabbitmq(), maxMessageBytes: 65_536 } } });
    const oauth2 = { tokenUrl: receiver.url, clientId: "shop", clientSecret: "s3cret" };
    for (const [input, path, reason] of [
      [{ destination: undefined }, "url", "required"],
      [{ url: receiver.url }, "url", "not_allowed"],
      [{ oauth2 }, "oauth2", "not_allowed"],
      [{ clientCertificate: await issueCertificate("client.test") }, "clientCertificate", "not_allowed"],
      [{ requireVerification: true }, "requireVerification", "not_allowed"],
      [{ headers: { "x-a": "b" } }, "headers", "not_allowed"],
      [{ successStatuses: [302] }, "successStatuses", "not_allowed"],
      [{ retry: { statuses: [404] } }, "retry.statuses", "not_allowed"],
      [{ destination: SQS, headerPrefixes: ["a", "b", "c", "d"] }, "headerPrefixes", "too_large"],
      [{ destination: { ...RABBITMQ, type: "small" }, batch: {} }, "batch", "too_large"],
      [{ destination: { type: "kafka" } }, "destination.type", "not_registered"],
      [{ destination: { ...RABBITMQ, queue: "orders" } }, "destination.queue", "unknown_field"],
      [{ destination: { ...RABBITMQ, exchange: 1 } }, "destination.exchange", "invalid_type"],
      [{ destination: { ...RABBITMQ, url: "https://a:s3cret@mq.test" } }, "destination.url", "invalid_value"],
      [{ destination: { ...RABBITMQ, url: "amqp://a:s3cret/x@mq.test" } }, "destination.url", "invalid_value"],
      [{ destination: { ...RABBITMQ, url: "amqp://mq%20.test" } }, "destination.url", "parse"],
      [{ destination: { ...RABBITMQ, url: "amqp://shop:other@mq.test" } }, "destination.password", "invalid_value"],
      [{ destination: { ...RABBITMQ, password: "" } }, "destination.password", "invalid_value"],
      [{ destination: { ...RABBITMQ, password: "********" } }, "destination.password", "redacted_value"],
      [{ destination: { ...RABBITMQ, routingKey: "" } }, "destination.routingKey", "invalid_value"],
      [{ destination: { ...RABBITMQ, routingKey: "é".repeat(128) } }, "destination.routingKey", "invalid_value"],
      [{ destination: { ...SQS, secretAccessKey: undefined } }, "destination.secretAccessKey", "required"],
      [
        { destination: { ...SQS, queueUrl: "arn:aws:sqs:eu-west-1:1:orders" } },
        "destination.queueUrl",
        "invalid_value",
      ],
      [{ destination: { ...SQS, queueUrl: "https://sqs.test/1/orders" } }, "destination.region", "invalid_value"],
      [{ destination: { ...SQS, region: "us-east-1" } }, "destination.region", "invalid_value"],
    ] as const) {
      const error = await captureError(() => hooks.endpoints.create({ destination: RABBITMQ, ...input } as never));
      expect(error, JSON.stringify(input)).toMatchObject({ code: expect.any(String), issues: [{ path, reason }] });
      expect(error.printed).not.toContain("s3cret");
    }
    expect((await hooks.endpoints.list()).items).toEqual([]);
    expect((await hooks.endpoints.create({ destination: SQS, batch: { maxEvents: 1_000 } })).batch).not.toBeNull();
  });

  test("the address guard applies to the host and to TLS when an endpoint is saved", async ({ open }) => {
    const hooks = await open({ destinations, network: { lookup: createLookup(() => ["127.0.0.1"]) } });
    for (const [destination, path, reason] of [
      [RABBITMQ, "destination.url", "loopback"],
      [{ ...RABBITMQ, url: "amqps://0x7f.1" }, "destination.url", "loopback"],
      [{ ...RABBITMQ, url: "amqps://[::1]" }, "destination.url", "loopback"],
      [{ ...RABBITMQ, url: "amqp://mq.test" }, "destination.url", "scheme"],
      [SQS, "destination.queueUrl", "loopback"],
    ] as const) {
      const error = await captureError(() => hooks.endpoints.create({ destination }));
      expect(error).toMatchObject({ code: "INVALID_URL", issues: [{ path, reason }] });
    }
  });

  test("an update keeps no secret for another server, and switches between HTTP and a queue", async ({
    open,
    receiver,
  }) => {
    const hooks = await open({ destinations });
    const { id } = await hooks.endpoints.create({
      url: receiver.url.replace("//", "//user:password@"),
      headers: { "x-a": "b" },
    });
    const getIssues = async (changes: object) =>
      ((await captureError(() => hooks.endpoints.update(id, changes))) as { issues?: unknown }).issues;
    expect(await getIssues({ destination: RABBITMQ })).toMatchObject([{ path: "headers" }]);
    await hooks.endpoints.update(id, { destination: RABBITMQ, headers: null });
    for (const url of ["amqps://other.test/prod", "amqps://mq.test:5000/prod", "amqp://mq.test:5671/prod"]) {
      const destination = { ...RABBITMQ, url, password: "********" };
      expect(await getIssues({ destination })).toMatchObject([{ reason: "redacted_value" }]);
    }
    expect(await getIssues({ url: receiver.url })).toMatchObject([{ path: "url", reason: "not_allowed" }]);
    expect(await getIssues({ destination: null })).toMatchObject([{ path: "url", reason: "required" }]);
    expect(await captureError(() => hooks.endpoints.verify(id))).toMatchObject({ issues: [{ path: "destination" }] });
    expect(await hooks.endpoints.update(id, { destination: null, url: receiver.url })).toMatchObject({
      destination: null,
    });
    await deliverEvent(hooks);
    expect(receiver.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("only a DestinationError's message is stored", async ({ open }) => {
    const errors = [
      Object.assign(new Error("s3cret"), { code: "EBROKER" }),
      new DestinationError("No s3cret\n", { isPermanent: true }),
    ];
    const hooks = await open({
      destinations: createRecordingDestination(() => Promise.reject(errors.shift())).destinations,
    });
    await hooks.endpoints.create({ destination: RABBITMQ });
    expect(await deliverEvent(hooks)).toMatchObject({
      status: "pending",
      lastAttempt: { error: "The request failed (EBROKER)" },
    });
    expect(await deliverEvent(hooks)).toMatchObject({ status: "failed", lastAttempt: { error: "No ********" } });
  });

  test("idle connections are limited", async ({ open }) => {
    const { destinations, connections } = createRecordingDestination();
    const hooks = await open({ destinations });
    for (let index = 0; index < 1_010; index++) await hooks.endpoints.create({ destination: RABBITMQ });
    const delivered = collectNotices(hooks, "delivery.delivered");
    await hooks.start();
    await hooks.send({ type: "order.created", data: 1 });
    await delivered.next(1_010);
    expect(connections).toHaveLength(1_010);
    expect(connections.filter(({ signal }) => !signal.aborted).length).toBeLessThanOrEqual(1_000);
  });
});
