import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createHooklane, type HooklaneOptions } from "hooklane";
import { createHandler, type HandlerOptions } from "hooklane/http";
import { postgres } from "hooklane/postgres";
import { sqlite } from "hooklane/sqlite";
import { createReceiver } from "hooklane/testing";
import { onTestFinished } from "vitest";
import { createMigratedDatabase, openMigratedSqlite } from "../support/migrated-database.ts";
import { SHARD_COUNT } from "../support/selected-databases.ts";

export const OPERATOR_KEY = "operator-key-for-the-tests";

/** Serves `listener` on loopback until the test ends, and returns its origin. */
export async function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** `call("POST /v1/events", body)`. A string or bytes are sent as they are, anything else as JSON. */
export function createClient(base: string, token?: string, extraHeaders = {}) {
  return async (line: string, body?: unknown, headers = {}) => {
    const [method, path] = line.split(" ");
    const response = await fetch(base + path, {
      method,
      body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { "content-type": "application/json" }),
        ...extraHeaders,
        ...headers,
      },
    });
    const text = await response.text();
    const isJson = /[/+]json/.test(response.headers.get("content-type") ?? "") && text !== "";
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  };
}

export function matchProblem(status: number, code: string) {
  return { status, body: { status, code } };
}

/** In-memory SQLite, except in a sharded run. */
async function openStore() {
  if (!SHARD_COUNT) return sqlite(await openMigratedSqlite());
  const { url, drop } = await createMigratedDatabase();
  onTestFinished(drop);
  return postgres(url, { shards: SHARD_COUNT });
}

/** An instance, its handler on a real socket, and clients for it. */
export async function startApi(options: HandlerOptions = {}, hookOptions: Partial<HooklaneOptions> = {}) {
  const logs: unknown[] = [];
  const log = (fields, message) => logs.push({ ...fields, message });
  const hooks = createHooklane({
    store: await openStore(),
    network: { allowPrivate: true },
    logger: { warn() {}, error: log },
    ...hookOptions,
  });
  onTestFinished(() => hooks.close());
  await hooks.migrate();
  const handler = createHandler(hooks, { operatorKey: OPERATOR_KEY, ...options });
  const base = await listen(handler.node);
  const createTenantClient = async (tenantId: string, grant = {}) =>
    createClient(base, (await handler.createToken({ tenantId, ...grant })).token);
  return {
    hooks,
    handler,
    base,
    logs,
    operator: createClient(base, OPERATOR_KEY),
    acme: await createTenantClient("acme"),
    createTenantClient,
  };
}

/** Like `startApi`, with a receiver that is an endpoint of the tenant "acme". */
export async function startApiWithEndpoint(...settings: Parameters<typeof startApi>) {
  const service = await startApi(...settings);
  const receiver = await createReceiver();
  onTestFinished(() => receiver.close());
  const endpoint = await service.hooks.endpoints.create({ tenantId: "acme", url: receiver.url });
  /** Publishes to acme, drains, and returns the ids. */
  async function deliver(event = {}) {
    const { id } = await service.hooks.send({ tenantId: "acme", type: "order.created", data: {}, ...event });
    await service.hooks.drain();
    const { items } = await service.hooks.deliveries.list({ eventId: id });
    return { eventId: id, deliveryId: items[0]?.id };
  }
  /** Drains, and returns every received body. */
  async function drainBodies() {
    await service.hooks.drain();
    return receiver.requests.map(({ body }) => body);
  }
  return { ...service, receiver, endpoint, path: `/v1/endpoints/${endpoint.id}`, deliver, drainBodies };
}
