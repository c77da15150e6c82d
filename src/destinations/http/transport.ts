import type { AttemptResult } from "../../api/deliveries.ts";
import type { DestinationContext } from "../../api/destinations.ts";
import type { ClientCertificate } from "../../api/endpoints.ts";
import type { FairnessKey, Message, SendResult } from "../destination.ts";

export interface HttpTarget {
  /** Normalized by `parseEndpointUrl`, so without user or password. */
  url: string;
  clientCertificate?: ClientCertificate;
}

/** Names are lower-case. */
export type ResponseHeaders = Readonly<Record<string, string | readonly string[] | undefined>>;

/** The result of one request, before the endpoint's settings classify it. */
export interface HttpResult
  extends Omit<AttemptResult, "url" | "requestHeaders" | "responseHeaders">,
    Pick<SendResult, "retryAfterMs" | "challengeResponse" | "isLocalError"> {
  /** The response headers, not redacted. `null` if no response arrived. */
  headers: ResponseHeaders | null;
}

export type PostOptions = Pick<Message, "tenant" | "onBodyReleased">;

/** A parsed `HttpTarget`. It owns no resources, so it needs no closing. */
export interface Route {
  /**
   * Calls `onResult` exactly once, never synchronously, and no later than `timeoutMs`. Never throws.
   * `headers` alternates lower-case names and values, and is not modified.
   */
  post(
    headers: string[],
    body: Buffer,
    timeoutMs: number,
    onResult: (result: HttpResult) => void,
    options?: PostOptions,
  ): void;
}

export type SocketOptions = Awaited<ReturnType<DestinationContext["getSocketOptions"]>>;

export interface Transport {
  createRoute(target: HttpTarget): Route;
  /**
   * Creates a route to a token server or a queue service, whose response is parsed. It ignores `httpClient`,
   * `responseChars` and `network.clientCertificate`, which are settings for webhook receivers.
   */
  createServiceRoute(target: HttpTarget): Route;
  /** Returns the options for a library that creates its own socket to the host and port of `url`. */
  getSocketOptions(url: URL, tenant: FairnessKey | undefined, signal: AbortSignal): Promise<SocketOptions>;
  /** Aborts the requests in flight and closes every socket. */
  close(): Promise<void>;
}
