import { HooklaneError } from "../api/errors.ts";
import type { NetworkOptions } from "../api/options.ts";
import { networkOptions } from "../destinations/http/network-options.ts";
import type { HttpResult, Transport } from "../destinations/http/transport.ts";
import { parseEndpointUrl } from "../destinations/http/url.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { DeliveryResult, WebhookHttpClient } from "./option-types.ts";

const MAX_RESPONSE_CHARS = 4_096;

function toResult({
  failureKind,
  responseStatus,
  responseBody,
  latencyMs,
  error,
  ...reply
}: HttpResult): DeliveryResult {
  return {
    success: failureKind === null,
    statusCode: responseStatus ?? undefined,
    body: responseBody ?? undefined,
    latencyMs,
    error: error ?? undefined,
    headers: {
      "retry-after": reply.retryAfterMs === null ? undefined : String(Math.ceil(reply.retryAfterMs / 1_000)),
      "webhook-challenge-response": reply.challengeResponse ?? undefined,
    },
  };
}

/** The built-in client, to wrap or extend. It connects only to addresses that its own `network` allows. */
export class FetchHttpClient implements WebhookHttpClient {
  readonly #network: NetworkOptions;
  #transport: Promise<Transport> | undefined;

  constructor(network: NetworkOptions = {}) {
    this.#network = parseOrThrow(networkOptions, network, "INVALID_OPTION", "network options");
  }

  /** Whether `client` is unmodified, so that the engine's client with the module's network settings can replace it. */
  static isDefault(client: unknown): boolean {
    return (
      client instanceof FetchHttpClient &&
      client.post === FetchHttpClient.prototype.post &&
      Object.keys(client.#network).length === 0
    );
  }

  async post(url: string, headers: Record<string, string>, body: string, timeoutMs: number): Promise<DeliveryResult> {
    const target = parseEndpointUrl(url);
    if (target.username || target.password) {
      throw new HooklaneError("INVALID_URL", "The URL contains credentials. Pass them in an authorization header.");
    }
    this.#transport ??= import("../destinations/http/http-transport.ts").then(({ createTransport }) =>
      createTransport({ network: this.#network, responseChars: MAX_RESPONSE_CHARS }),
    );
    const route = (await this.#transport).createRoute({ url: target.url });
    const headerList = Object.entries(headers).flatMap(([name, value]) => [name.toLowerCase(), value]);
    return toResult(await new Promise((resolve) => route.post(headerList, Buffer.from(body), timeoutMs, resolve)));
  }

  /** Closes its connections. A later `post` opens new ones. */
  async close(): Promise<void> {
    const transport = this.#transport;
    this.#transport = undefined;
    await (await transport)?.close();
  }
}
