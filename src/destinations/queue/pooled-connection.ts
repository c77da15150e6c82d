import type {
  ConnectToDestination,
  DestinationConnection,
  DestinationContext,
  DestinationHttpResponse,
  ParsedDestination,
} from "../../api/destinations.ts";
import { withTimeout } from "../../util/timeout.ts";
import type { FairnessKey } from "../destination.ts";
import { joinHeaderValues, toResultError } from "../http/http-result.ts";
import { postAndWait } from "../http/post-and-wait.ts";
import type { Route, Transport } from "../http/transport.ts";
import { toServerUrl } from "./server-url.ts";

const CLOSE_TIMEOUT_MS = 1_000;

export interface ConnectionRequest {
  /** Identifies the endpoint and its settings. Endpoints never share a connection, so that none can block another. */
  key: string;
  connect: ConnectToDestination;
  settings: ParsedDestination;
  tenant: FairnessKey | undefined;
  timeoutMs: number;
}

/** One connection of a destination, and the context that confines it to its server. */
export class PooledConnection {
  readonly key: string;
  readonly openedAt = performance.now();
  readonly ready: Promise<DestinationConnection>;
  /** The messages that are waiting for `ready` or for their result. */
  messageCount = 0;
  /** The timeout of the latest message. It also applies to the context's HTTP requests. */
  timeoutMs: number;
  readonly #controller = new AbortController();
  #connection: DestinationConnection | undefined;

  constructor(transport: Transport, request: ConnectionRequest, discard: (connection: PooledConnection) => void) {
    const { key, connect, settings, tenant, timeoutMs } = request;
    const { signal } = this.#controller;
    const origin = toServerUrl(settings.server);
    this.key = key;
    this.timeoutMs = timeoutMs;
    const context: DestinationContext = {
      signal,
      getSocketOptions: () => transport.getSocketOptions(new URL(origin), tenant, signal),
      post: async (path, headers, body) => {
        const route = transport.createServiceRoute({ url: `${origin}/${path.replace(/^\//, "")}` });
        return this.#post(route, headers, body, tenant);
      },
      discard: () => discard(this),
    };
    this.ready = Promise.try(connect, settings, context);
    this.ready.then((connection) => {
      this.#connection = connection;
    }, context.discard);
  }

  get isConnected(): boolean {
    return this.#connection !== undefined;
  }

  /** Destroys the sockets, including one that is still connecting. */
  destroy(): void {
    this.#controller.abort();
  }

  /** Never rejects. */
  async close(): Promise<void> {
    const closing = Promise.try(() => this.#connection?.close?.()).catch(() => {});
    await withTimeout(closing, CLOSE_TIMEOUT_MS, () => {});
    this.destroy();
  }

  async #post(
    route: Route,
    headers: Readonly<Record<string, string>>,
    body: Buffer,
    tenant: FairnessKey | undefined,
  ): Promise<DestinationHttpResponse> {
    this.#controller.signal.throwIfAborted();
    const result = await postAndWait(route, headers, body, this.timeoutMs, tenant);
    if (result.responseStatus === null) throw toResultError(result);
    const responseHeaders = Object.entries(result.headers ?? {}).map(([name, value]) => [
      name,
      joinHeaderValues(value) ?? "",
    ]);
    return {
      status: result.responseStatus,
      headers: Object.fromEntries(responseHeaders),
      body: result.responseBody ?? "",
    };
  }
}
