import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Delivery } from "../../api/deliveries.ts";
import type { Destination, DestinationValues } from "../../api/destinations.ts";
import type { EndpointInput, EndpointWithSecret } from "../../api/endpoints.ts";
import type { Hooklane } from "../../api/hooklane.ts";
import type { HooklaneOptions } from "../../api/options.ts";
import { createHooklane } from "../../hooklane.ts";
import { createClock, type TestClock } from "../clock.ts";

export interface ConsumedMessage {
  headers: Record<string, string>;
  body: Buffer | string;
}

/** An empty queue on a server that listens on 127.0.0.1, without TLS. */
export interface OpenQueue {
  port: number;
  /** Returns an endpoint's `destination`, without `type`, for this queue at another address. */
  getValues(host: string, port: number): DestinationValues;
  /** Removes and returns every message that the queue contains. */
  consume(): Promise<ConsumedMessage[]>;
  /** Deletes the queue. It is called once. */
  delete(): Promise<unknown>;
}

export interface DestinationUnderTest {
  destination: Destination;
  /** Called once for each check. */
  createQueue(): Promise<OpenQueue>;
}

/** A TCP proxy between the destination and its server. */
export interface FaultProxy {
  readonly port: number;
  /** `hang` discards traffic. `reset` closes a connection when the client next writes. */
  mode: "forward" | "hang" | "reset";
  acceptedCount: number;
  /** Resolves once every connection that is open now has closed. */
  waitForClose(): Promise<unknown>;
  close(): void;
}

export interface DestinationFixture {
  readonly destination: Destination;
  readonly queue: OpenQueue;
  readonly proxy: FaultProxy;
  readonly clock: TestClock;
  readonly hooks: Hooklane;
  /** Returns another instance on the same database. */
  open(options: Partial<HooklaneOptions>): Hooklane;
  /** Creates an endpoint that reaches the queue through `proxy`. */
  createEndpoint(input?: EndpointInput, host?: string): Promise<EndpointWithSecret>;
  /** Sends one event, drains `worker`, and returns the event's delivery. */
  deliver(data: unknown, worker?: Hooklane): Promise<Delivery>;
}

const DESTINATION_TYPE = "under-test";

async function startFaultProxy(targetPort: number): Promise<FaultProxy> {
  const clients = new Set<Socket>();
  const server = createServer({ noDelay: true }, (client) => {
    proxy.acceptedCount++;
    clients.add(client);
    const upstream = connect({ host: "127.0.0.1", port: targetPort, noDelay: true });
    upstream.on("error", () => client.destroy()).on("end", () => client.end());
    upstream.on("data", (chunk) => proxy.mode === "forward" && client.write(chunk));
    client.on("error", () => {});
    client.on("data", (chunk) => {
      if (proxy.mode === "forward") upstream.write(chunk);
      else if (proxy.mode === "reset") client.resetAndDestroy();
    });
    client.on("close", () => {
      clients.delete(client);
      upstream.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy: FaultProxy = {
    port: (server.address() as AddressInfo).port,
    mode: "forward",
    acceptedCount: 0,
    waitForClose: () =>
      Promise.all([...clients].map((client) => new Promise((resolve) => client.on("close", resolve)))),
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
  return proxy;
}

export async function withDestinationFixture(
  { destination, createQueue }: DestinationUnderTest,
  run: (fixture: DestinationFixture) => Promise<void>,
): Promise<void> {
  const [{ DatabaseSync }, { sqlite }] = await Promise.all([
    import("node:sqlite"),
    import("../../store/dialects/sqlite/index.ts"),
  ]);
  const cleanup = new AsyncDisposableStack();
  try {
    const created = await createQueue();
    let deletion: Promise<unknown> | undefined;
    const queue: OpenQueue = {
      port: created.port,
      getValues: (host, port) => created.getValues(host, port),
      consume: () => created.consume(),
      delete: () => (deletion ??= created.delete()),
    };
    cleanup.defer(async () => void (await queue.delete()));
    const proxy = cleanup.adopt(await startFaultProxy(queue.port), (started) => started.close());
    const database = cleanup.use(new DatabaseSync(":memory:"));
    const clock = createClock();
    const open = (options: Partial<HooklaneOptions>): Hooklane => {
      const instance = createHooklane({
        store: sqlite(database),
        destinations: { [DESTINATION_TYPE]: destination },
        network: { allowPrivate: true },
        encryptionKeys: "plaintext",
        logger: { warn() {}, error() {} },
        clock,
        ...options,
      });
      return cleanup.adopt(instance, () => instance.close());
    };
    const hooks = open({});
    await hooks.migrate();
    await run({
      destination,
      queue,
      proxy,
      clock,
      hooks,
      open,
      createEndpoint: (input, host = "127.0.0.1") =>
        hooks.endpoints.create({
          ...input,
          destination: { ...queue.getValues(host, proxy.port), type: DESTINATION_TYPE },
        }),
      async deliver(data, worker = hooks) {
        const { id } = await hooks.send({ type: "order.created", data });
        await worker.drain();
        return (await hooks.deliveries.list({ eventId: id })).items[0] as Delivery;
      },
    });
  } finally {
    await cleanup.disposeAsync();
  }
}
