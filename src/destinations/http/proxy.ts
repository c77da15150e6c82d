import type { IncomingMessage, RequestOptions } from "node:http";
import { isIPv6, type Socket } from "node:net";
import { DispatchError } from "../dispatch-error.ts";
import { isSuccess } from "./classify-status.ts";
import { describeStatus } from "./http-result.ts";
import { request } from "./node-http.ts";
import { createPeer, type Peer } from "./tls-connector.ts";
import { parseEndpointUrl } from "./url.ts";

/** With these statuses a proxy reports that the target is forbidden or unreachable. */
const TARGET_ERROR_STATUSES = new Set([403, 451, 500, 502, 503, 504]);
/** The error types of `Proxy-Status` (RFC 9209) that concern the target. */
const TARGET_ERROR_TYPE_PATTERN =
  /;\s*error=(destination_|connection_(refused|terminated|timeout)|http_request_denied)/;
const PROBE_DELAY_MS = 250;

type ConnectToProxy = (peer: Peer, signal: AbortSignal) => Promise<Socket>;

function sendRequest(socket: Socket, options: RequestOptions): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    request({ ...options, createConnection: () => socket })
      .on("connect", (response) => resolve(response))
      .on("response", resolve)
      .on("error", reject)
      .end();
  });
}

/**
 * An error about the target counts against the endpoint. Any other, such as wrong proxy credentials, is local.
 * The proxy's own explanation is omitted: tenants read this message, and it can name internal hosts and roles.
 */
function createConnectError({ statusCode = 0, headers }: IncomingMessage): DispatchError {
  const status = describeStatus(statusCode);
  // Smokescreen denies a target with 407, which otherwise asks for credentials.
  if (statusCode === 407 && headers["x-smokescreen-error"] !== undefined) {
    return new DispatchError("The proxy denied access to the endpoint's address (HTTP 407)");
  }
  const isAboutTarget =
    TARGET_ERROR_STATUSES.has(statusCode) ||
    (headers["proxy-authenticate"] === undefined && TARGET_ERROR_TYPE_PATTERN.test(String(headers["proxy-status"])));
  return new DispatchError(`The proxy responded with ${status}`, !isAboutTarget);
}

/** Opens CONNECT tunnels to IP addresses, so that the proxy cannot resolve a name to an unchecked address. */
export class TunnelingProxy {
  readonly #peer: Peer;
  readonly #credentialHeaders: Record<string, string>;
  readonly #connectToProxy: ConnectToProxy;

  constructor(proxyUrl: string, connectToProxy: ConnectToProxy) {
    const { url, username, password } = parseEndpointUrl(proxyUrl);
    const authorization = `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
    this.#peer = createPeer(new URL(url));
    this.#credentialHeaders = username || password ? { "proxy-authorization": authorization } : {};
    this.#connectToProxy = connectToProxy;
  }

  /** Calls `onProxyResponsive` if the tunnel is slow to open although the proxy responds to other requests. */
  async openTunnel(address: string, port: number, signal: AbortSignal, onProxyResponsive: () => void): Promise<Socket> {
    const target = isIPv6(address) ? `[${address}]:${port}` : `${address}:${port}`;
    const { socket, response } = await this.#sendConnect(target, signal, onProxyResponsive).catch((error) => {
      throw error instanceof DispatchError
        ? new DispatchError(`The proxy failed: ${error.message}`, true)
        : DispatchError.withCode("The proxy failed", error, true);
    });
    if (isSuccess(response.statusCode ?? 0)) return socket;
    socket.destroy();
    throw createConnectError(response);
  }

  async #sendConnect(
    target: string,
    signal: AbortSignal,
    onProxyResponsive: () => void,
  ): Promise<{ socket: Socket; response: IncomingMessage }> {
    const socket = await this.#connectToProxy(this.#peer, signal);
    const probeController = new AbortController();
    const timer = setTimeout(
      () => this.#probe(probeController.signal).then(onProxyResponsive, () => {}),
      PROBE_DELAY_MS,
    );
    try {
      const headers = { host: target, connection: "keep-alive", ...this.#credentialHeaders };
      return { socket, response: await sendRequest(socket, { method: "CONNECT", path: target, headers }) };
    } finally {
      clearTimeout(timer);
      probeController.abort();
    }
  }

  /** Distinguishes an unresponsive target from an unresponsive proxy, with a request that the proxy cannot forward. */
  async #probe(signal: AbortSignal): Promise<void> {
    const socket = await this.#connectToProxy(this.#peer, signal);
    const headers = { host: this.#peer.url.host, "max-forwards": "0" };
    await sendRequest(socket, { method: "OPTIONS", path: "*", headers });
    socket.destroy();
  }
}
