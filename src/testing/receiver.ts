import { EventEmitter, once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { detectHeaderPrefix } from "../crypto/signature-headers.ts";
import { parseBatchedEvents } from "../domain/batch.ts";

export interface ReceivedRequest {
  /** The `webhook-id`, or its equivalent under another header prefix. */
  id: string;
  /** Includes the query string. */
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** A status; a whole response; `"hang"`, which never responds; or `"drop"`, which closes the connection. */
export type Reply =
  number | { status: number; body?: string | Uint8Array; headers?: Record<string, string> } | "hang" | "drop";

export type ScriptedReply = Reply | ((request: ReceivedRequest) => Reply | Promise<Reply>);

export interface TestReceiver {
  /** On loopback, so the engine needs `network: { allowPrivate: true }`. Any path may be added. */
  readonly url: string;
  /** In order of arrival. */
  readonly requests: ReceivedRequest[];
  /** The highest number of concurrent requests so far. */
  readonly mostInFlight: number;
  ids(): string[];
  /** Like `ids`, with each batch replaced by the ids of its events. */
  eventIds(): string[];
  /** Scripts the next replies. The last one repeats. Until then, every request gets 204. */
  replyWith(first: ScriptedReply, ...rest: ScriptedReply[]): void;
  /** Resolves once a total of `count` requests have arrived. */
  waitFor(count: number): Promise<ReceivedRequest[]>;
  close(): Promise<void>;
}

/** A real HTTP server that records its requests and responds as scripted. */
export async function createReceiver(): Promise<TestReceiver> {
  const requests: ReceivedRequest[] = [];
  const arrivals = new EventEmitter().setMaxListeners(0);
  let script: ScriptedReply[] = [204];
  let inFlight = 0;
  let mostInFlight = 0;

  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => null);
    if (body === null) return;
    const request = {
      id: String(incoming.headers[`${detectHeaderPrefix(incoming.headers)}-id`]),
      path: incoming.url ?? "",
      headers: incoming.headers,
      body,
    };
    mostInFlight = Math.max(mostInFlight, ++inFlight);
    response.once("close", () => inFlight--);
    const scriptedReply = (script.length > 1 ? script.shift() : script[0]) as ScriptedReply;
    requests.push(request);
    arrivals.emit("request");
    const reply = typeof scriptedReply === "function" ? await scriptedReply(request) : scriptedReply;
    if (reply === "drop") response.destroy();
    else if (typeof reply === "number") response.writeHead(reply).end();
    else if (reply !== "hang") response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4_096 }), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    get mostInFlight() {
      return mostInFlight;
    },
    ids: () => requests.map(({ id }) => id),
    eventIds: () => requests.flatMap(({ id, body }) => parseBatchedEvents(id, body)?.map((event) => event.id) ?? id),
    replyWith(...replies) {
      script = replies;
    },
    async waitFor(count) {
      while (requests.length < count) await once(arrivals, "request");
      return requests.slice(0, count);
    },
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
