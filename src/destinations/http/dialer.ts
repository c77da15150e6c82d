import { lookup } from "node:dns";
import { isIP, type LookupFunction, type Socket } from "node:net";
import type { NetworkOptions } from "../../api/options.ts";
import type { FairnessKey } from "../destination.ts";
import { DispatchError } from "../dispatch-error.ts";
import { type Connect, connectHappyEyeballs, connectTcp } from "./happy-eyeballs.ts";
import { HostResolver } from "./host-resolver.ts";
import { NetworkPolicy } from "./network-policy.ts";
import { TunnelingProxy } from "./proxy.ts";
import { type Peer, TlsConnector } from "./tls-connector.ts";
import type { SocketOptions } from "./transport.ts";
import { getHost, getPort } from "./url.ts";

/** What a dial is waiting for. The value completes the timeout message "… waiting for". */
export type DialStage = "DNS" | "the proxy" | "the connection" | "the TLS handshake";

export interface DialOptions {
  tenant: FairnessKey | undefined;
  signal: AbortSignal;
  onStage(stage: DialStage): void;
}

/**
 * Returns a lookup function that yields `addresses`, so that a second DNS query cannot return addresses that were not
 * checked.
 */
function createPinnedLookup(addresses: readonly string[]): LookupFunction {
  const records = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, { all }, callback) =>
    process.nextTick(() => (all ? callback(null, records) : callback(null, addresses[0] ?? "", records[0]?.family)));
}

/** Opens every outbound socket: resolves the host, checks its addresses, and connects to a checked address. */
export class Dialer {
  readonly #policy: NetworkPolicy;
  readonly #resolver: HostResolver;
  /** Separate from `#resolver`, so that the proxy's name never queues behind the names of endpoints. */
  readonly #proxyResolver: HostResolver;
  readonly #tls: TlsConnector;
  readonly #proxy: TunnelingProxy | undefined;
  readonly #connect: Connect;
  #proxyAddresses: readonly string[] | undefined;

  constructor(network: NetworkOptions, connect: Connect = connectTcp) {
    this.#policy = new NetworkPolicy(network);
    this.#resolver = new HostResolver(network);
    this.#proxyResolver = new HostResolver({ lookup: network.lookup ?? lookup });
    this.#tls = new TlsConnector(network);
    this.#connect = connect;
    this.#proxy = network.proxy ? new TunnelingProxy(network.proxy, this.#connectToProxy) : undefined;
  }

  async dial(peer: Peer, options: DialOptions): Promise<Socket> {
    const socket = await this.#dialTcp(peer.url, options);
    if (peer.url.protocol === "http:") return socket;
    options.onStage("the TLS handshake");
    return this.#tls.startTls(socket, peer, options.tenant);
  }

  /** `tls.connect` accepts a connected socket. `net.connect` does not, so it gets the checked addresses and no proxy. */
  async getSocketOptions(url: URL, tenant: FairnessKey | undefined, signal: AbortSignal): Promise<SocketOptions> {
    const port = getPort(url);
    if (url.protocol === "https:") {
      const socket = await this.#dialTcp(url, { tenant, signal, onStage() {} });
      return { ...this.#tls.getVerificationOptions(url), socket, port, signal };
    }
    if (this.#proxy)
      throw new DispatchError("A connection without TLS cannot pass through the sender's proxy. Use TLS");
    const addresses = await this.#resolveAllowedAddresses(url, tenant);
    signal.throwIfAborted();
    return { host: getHost(url), port, lookup: createPinnedLookup(addresses), signal };
  }

  /** Applies the network policy for a custom HTTP client, which opens its own connections. */
  async checkUrl(url: URL, tenant: FairnessKey | undefined): Promise<void> {
    if (this.#policy.allowsEveryAddress) this.#policy.checkUrl(url);
    else await this.#resolveAllowedAddresses(url, tenant);
  }

  close(): void {
    this.#resolver.close();
  }

  async #dialTcp(url: URL, { tenant, signal, onStage }: DialOptions): Promise<Socket> {
    onStage("DNS");
    const addresses = await this.#resolveAllowedAddresses(url, tenant);
    const proxy = this.#proxy;
    onStage(proxy ? "the proxy" : "the connection");
    const connect: Connect = proxy
      ? (address, port, attemptSignal) =>
          proxy.openTunnel(address, port, attemptSignal, () => onStage("the connection"))
      : this.#connect;
    return connectHappyEyeballs(addresses, getPort(url), signal, connect);
  }

  async #resolveAllowedAddresses(url: URL, tenant: FairnessKey | undefined): Promise<readonly string[]> {
    this.#policy.checkUrl(url);
    const addresses = await this.#resolver.resolve(getHost(url), tenant);
    this.#policy.checkAddresses(url, addresses);
    return addresses;
  }

  /** Returns the last known addresses and refreshes them in the background, in case `network.lookup` is congested. */
  async #resolveProxy(proxy: Peer): Promise<readonly string[]> {
    const refresh = this.#proxyResolver.resolve(getHost(proxy.url));
    refresh.then(
      (addresses) => {
        this.#proxyAddresses = addresses;
      },
      () => {},
    );
    return this.#proxyAddresses ?? refresh;
  }

  /** The operator configures the proxy, so the network policy does not apply to its address. */
  readonly #connectToProxy = async (proxy: Peer, signal: AbortSignal): Promise<Socket> => {
    const addresses = await this.#resolveProxy(proxy);
    const socket = await connectHappyEyeballs(addresses, getPort(proxy.url), signal, this.#connect);
    return proxy.url.protocol === "http:" ? socket : this.#tls.startTls(socket, proxy);
  };
}
