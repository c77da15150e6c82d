import { randomUUID } from "node:crypto";
import { connect as connectTcp, createServer } from "node:net";
import { type Channel, connect } from "amqplib";
import { rabbitmq } from "hooklane/rabbitmq";
import { destinationConformanceChecks } from "hooklane/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { collectNotices, onEachDatabase, onSqlite } from "../../support/fixtures.ts";
import { RABBITMQ_LOGIN, RABBITMQ_MAX_MESSAGE_BYTES, rabbitMqProgram, startRabbitMq } from "../../support/rabbitmq.ts";
import { authority, issueCertificate } from "../http/certificates.ts";
import { listen, loopbackLookup, startProxy } from "../http/servers.ts";
import { createEvents, deliverEvent, getDelivery } from "./support.ts";

const destinations = { rabbitmq: rabbitmq() };

describe.skipIf(!rabbitMqProgram)("RabbitMQ", () => {
  let broker: Awaited<ReturnType<typeof startRabbitMq>>;
  beforeAll(async () => {
    broker = await startRabbitMq(await issueCertificate("broker.test"));
    return broker.close;
  });

  async function withChannel<Result>(use: (channel: Channel) => Promise<Result>) {
    const connection = await connect(
      { hostname: "127.0.0.1", port: broker.port, ...RABBITMQ_LOGIN },
      { noDelay: true },
    );
    try {
      return await use(await connection.createChannel());
    } finally {
      await connection.close();
    }
  }

  async function createQueue(queueArguments = {}) {
    const name = `orders-${randomUUID()}`;
    await withChannel((channel) => channel.assertQueue(name, { durable: true, arguments: queueArguments }));
    const getValues = (host: string, port: number) => ({
      url: `amqp://${host}:${port}`,
      ...RABBITMQ_LOGIN,
      routingKey: name,
    });
    return {
      name,
      port: broker.port,
      getValues,
      destination: { type: "rabbitmq", ...getValues("127.0.0.1", broker.port) },
      delete: () => withChannel((channel) => channel.deleteQueue(name)),
      consume: () =>
        withChannel(async (channel) => {
          const messages = [];
          for (;;) {
            const message = await channel.get(name, { noAck: true });
            if (!message) return messages;
            messages.push({ ...message.properties, headers: message.properties.headers ?? {}, body: message.content });
          }
        }),
    };
  }

  describe("conformance", () => {
    for (const { name, run } of destinationConformanceChecks({ destination: rabbitmq(), createQueue })) test(name, run);
  });

  onEachDatabase((test) => {
    test("publishes persistent messages to an exchange, in order", async ({ open }) => {
      const hooks = await open({ destinations });
      const queue = await createQueue();
      await withChannel((channel) => channel.bindQueue(queue.name, "amq.topic", `${queue.name}.#`));
      const routing = { exchange: "amq.topic", routingKey: `${queue.name}.eu` };
      const endpoint = await hooks.endpoints.create({
        destination: { ...queue.destination, ...routing },
        ordered: true,
      });
      const sent = await hooks.sendMany(createEvents(20));
      await hooks.drain();
      expect(await queue.consume()).toMatchObject(
        sent.map(({ id }) => ({ messageId: id, deliveryMode: 2, contentType: "application/json" })),
      );
      expect(await getDelivery(hooks, sent[0].id)).toMatchObject({
        status: "delivered",
        lastAttempt: { url: endpoint.url, responseStatus: null, failureKind: null, error: null },
      });
      expect((await hooks.deliveries.list({ responseStatus: "none" })).items).toEqual([]);
    });
  });

  onSqlite((test) => {
    test.for([
      [{ password: "wrong-password" }, /^The broker replied: ACCESS_REFUSED/],
      [{ exchange: "missing" }, /^The broker replied: NOT_FOUND - no exchange 'missing'/],
      [{ routingKey: "missing" }, /^No queue is bound/],
      [{ vhost: "/missing" }, /^The virtual host does not exist/],
    ] as const)(
      "%o is retried with the cause, and succeeds once corrected",
      async ([change, error], { open, clock }) => {
        const hooks = await open({ destinations });
        const { destination, consume } = await createQueue();
        const { vhost = "", ...values } = change as Record<string, string>;
        const { id } = await hooks.endpoints.create({
          destination: { ...destination, ...values, url: destination.url + vhost },
        });
        const delivery = await deliverEvent(hooks);
        expect(delivery).toMatchObject({ status: "pending", lastAttempt: { error: expect.stringMatching(error) } });
        expect((await hooks.events.explain(delivery.eventId)).items[0].message).toContain("Attempt 1 was not accepted");
        await hooks.endpoints.update(id, { destination });
        await clock.advance("1h");
        await hooks.drain();
        expect(await consume()).toMatchObject([{ messageId: delivery.eventId }]);
      },
    );

    test("a message that a full queue rejects is retried", async ({ open }) => {
      const hooks = await open({ destinations });
      const { destination } = await createQueue({ "x-max-length": 1, "x-overflow": "reject-publish" });
      await hooks.endpoints.create({ destination });
      expect((await deliverEvent(hooks)).status).toBe("delivered");
      expect(await deliverEvent(hooks)).toMatchObject({
        status: "pending",
        lastAttempt: { error: expect.stringContaining("The queue may be full") },
      });
    });

    test("a message above the broker's limit fails alone", async ({ open, clock }) => {
      const hooks = await open({ destinations });
      const queue = await createQueue();
      await hooks.endpoints.create({ destination: queue.destination });
      const events = createEvents(12, (index) => (index === 5 ? { data: "x".repeat(RABBITMQ_MAX_MESSAGE_BYTES) } : {}));
      const sent = await hooks.sendMany(events);
      await hooks.drain();
      await clock.advance("1h");
      await hooks.drain();
      const statuses = await Promise.all(sent.map(async ({ id }) => (await getDelivery(hooks, id)).status));
      expect(statuses).toEqual(sent.map((_, index) => (index === 5 ? "failed" : "delivered")));
    });

    test("amqps verifies the certificate, and passes through network.proxy", async ({ open }) => {
      const proxy = await startProxy(broker.tlsPort);
      const network = { allowPrivate: true, lookup: loopbackLookup, proxy: proxy.url };
      const hooksWithCa = await open({ destinations, network: { ...network, ca: authority.cert } });
      const { destination } = await createQueue();
      const { id } = await hooksWithCa.endpoints.create({ destination });
      const deliverTo = async (url: string, hooks = hooksWithCa) => {
        await hooks.endpoints.update(id, { destination: { ...destination, url } });
        return (await deliverEvent(hooks)).lastAttempt?.error;
      };
      expect(await deliverTo(`amqps://broker.test:${broker.tlsPort}`)).toBeNull();
      expect(proxy.connectRequests).toMatchObject([{ target: `127.0.0.1:${broker.tlsPort}` }]);
      expect(await deliverTo(`amqps://other.test:${broker.tlsPort}`)).toContain("is for another host");
      const hooksWithoutCa = await open({ destinations, network });
      expect(await deliverTo(`amqps://broker.test:${broker.tlsPort}`, hooksWithoutCa)).toContain("is not trusted");
      expect(await deliverTo(destination.url)).toContain("cannot pass through the sender's proxy");
    });

    test("a broker that sends unrequested data is disconnected", async ({ open }) => {
      const hooks = await open({ destinations });
      const { destination } = await createQueue();
      const heartbeats = Buffer.alloc(2 * 1024 * 1024, Buffer.from([8, 0, 0, 0, 0, 0, 0, 0xce]));
      const relay = await listen(
        createServer((client) => {
          const upstream = connectTcp(broker.port, "127.0.0.1").on("error", () => {});
          upstream.pipe(client).on("close", () => upstream.destroy());
          client.on("data", (chunk) =>
            chunk.includes("webhook-id") ? client.write(heartbeats) : upstream.write(chunk),
          );
        }),
      );
      await hooks.endpoints.create({ destination: { ...destination, url: `amqp://127.0.0.1:${relay.port}` } });
      expect((await deliverEvent(hooks)).lastAttempt?.error).toBe("The broker sent more data than AMQP requires");
    });

    test("a hanging broker has one connection, and delays no other endpoint", async ({ open, receiver }) => {
      const hooks = await open({ destinations, timeout: "5m" });
      const hanging = await listen(createServer((socket) => socket.resume()));
      const queue = await createQueue();
      const destination = { ...queue.destination, url: `amqp://127.0.0.1:${hanging.port}` };
      const { id } = await hooks.endpoints.create({ destination });
      await hooks.endpoints.create({ destination: queue.destination });
      await hooks.endpoints.create({ url: receiver.url });
      const delivered = collectNotices(hooks, "delivery.delivered");
      await hooks.sendMany(createEvents(50));
      await hooks.start();
      await delivered.next(100);
      expect(hanging.getConnectionCount()).toBe(1);
      await hooks.stop({ timeout: 0 });
      await expect.poll(() => hanging.openSockets.size).toBe(0);
      const { items } = await hooks.deliveries.list({ endpointId: id });
      expect(items.filter(({ status, attempts }) => status === "pending" && attempts === 0)).toHaveLength(50);
    });

    test("nothing is lost when the broker is killed and restarted during a run", { timeout: 180_000 }, async ({
      open,
    }) => {
      const retry = { delays: [100], maxAttempts: 100 };
      const hooks = await open({ destinations, retry, breaker: { cooldown: 500 } });
      const queue = await createQueue();
      await hooks.endpoints.create({ destination: queue.destination });
      const delivered = collectNotices(hooks, "delivery.delivered");
      const retrying = collectNotices(hooks, "delivery.retry_scheduled");
      const sent = await hooks.sendMany(createEvents(1_000));
      await hooks.start();
      await delivered.next(100);
      await broker.kill();
      await retrying.next();
      expect(delivered.emitted.length).toBeLessThan(1_000);
      await broker.start();
      await delivered.next(1_000);
      const consumedIds = new Set((await queue.consume()).map(({ messageId }) => messageId));
      expect(consumedIds).toEqual(new Set(sent.map(({ id }) => id)));
    });
  });
});
