import { setImmediate as nextTick } from "node:timers/promises";
import type { HttpClient, NetworkOptions } from "../../api/options.ts";
import { RequestTimeouts } from "../request-timeouts.ts";
import { ConnectionPool } from "./connection-pool.ts";
import type { ConnectionUsage } from "./connection-usage.ts";
import { createCustomClientRoute } from "./custom-client.ts";
import { Dialer } from "./dialer.ts";
import { Exchange, type ExchangeContext } from "./exchange.ts";
import type { Connect } from "./happy-eyeballs.ts";
import { createPeer, type Peer } from "./tls-connector.ts";
import type { Route, Transport } from "./transport.ts";

const DEFAULT_MAX_OPEN_CONNECTIONS = 1_000;
/** Replaces `responseChars` for the responses of OAuth 2.0 token servers and queue services, which are parsed. */
const SERVICE_RESPONSE_CHARS = 32_768;

export interface TransportOptions {
  network: NetworkOptions;
  httpClient?: HttpClient;
  responseChars: number;
  /** Idle connections are closed while idle and busy ones together exceed this count. Default 1,000. */
  maxOpenConnections?: number;
  /** Shares `maxOpenConnections` with other transports. */
  connectionUsage?: ConnectionUsage;
  /** Opens TCP sockets. Tests replace it to record the dialed addresses. */
  connect?: Connect;
}

function createPooledRoute(context: ExchangeContext, peer: Peer): Route {
  const path = peer.url.href.slice(peer.url.origin.length);
  return {
    post(headers, body, timeoutMs, onResult, postOptions) {
      new Exchange(context, { method: "POST", path, headers, body }, timeoutMs, onResult).start(peer, postOptions);
    },
  };
}

/** Importing this module loads undici. */
export function createTransport(options: TransportOptions): Transport {
  const { network, httpClient, responseChars, maxOpenConnections = DEFAULT_MAX_OPEN_CONNECTIONS } = options;
  const dialer = new Dialer(network, options.connect);
  const timeouts = new RequestTimeouts();
  const pool = new ConnectionPool(dialer, maxOpenConnections, options.connectionUsage);
  const context = { pool, timeouts, responseChars };
  const serviceContext = { ...context, responseChars: SERVICE_RESPONSE_CHARS };
  return {
    createRoute(target) {
      const url = new URL(target.url);
      if (httpClient) return createCustomClientRoute(url, { httpClient, dialer, timeouts, responseChars });
      return createPooledRoute(context, createPeer(url, target.clientCertificate ?? network.clientCertificate));
    },
    createServiceRoute: ({ url, clientCertificate }) =>
      createPooledRoute(serviceContext, createPeer(new URL(url), clientCertificate)),
    getSocketOptions: (url, tenant, signal) => dialer.getSocketOptions(url, tenant, signal),
    async close() {
      timeouts.close();
      pool.close();
      dialer.close();
      // After one tick, `onResult` has been called for every aborted request.
      await nextTick();
    },
  };
}
