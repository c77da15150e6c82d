import { hash } from "node:crypto";
import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import { setImmediate as nextTick } from "node:timers/promises";
import { type ConnectionOptions, connect, createSecureContext, getCACertificates, type SecureContext } from "node:tls";
import { LRUCache } from "lru-cache";
import type { ClientCertificate } from "../../api/endpoints.ts";
import type { NetworkOptions } from "../../api/options.ts";
import type { FairnessKey } from "../destination.ts";
import { FairMutex } from "../fair-mutex.ts";
import { getHost } from "./url.ts";

const MAX_CONTEXTS = 2_000;
/** With `network.ca`, each context has its own copy of the trusted roots, which takes about 2 MB. */
const MAX_CONTEXTS_WITH_CUSTOM_CA = 50;
const MAX_SESSION_CACHE_BYTES = 32 * 1024 * 1024;

/** An origin and the client certificate presented to it. Sockets and TLS sessions are shared only under one `key`. */
export interface Peer {
  readonly key: string;
  readonly url: URL;
  readonly certificate: ClientCertificate | undefined;
  /** A hash of `certificate` with its private key. Empty if there is none. */
  readonly identity: string;
}

export function createPeer(url: URL, certificate?: ClientCertificate): Peer {
  const serialized = certificate && JSON.stringify([certificate.cert, certificate.key, certificate.passphrase]);
  const identity = serialized ? hash("sha256", serialized, "base64") : "";
  return { key: identity ? `${url.origin} ${identity}` : url.origin, url, certificate, identity };
}

/** Performs TLS handshakes, with one context for each client certificate and one resumable session for each peer. */
export class TlsConnector {
  /** The `ca` option replaces Node's trusted roots, so this lists both. Undefined without `network.ca`. */
  readonly #ca: string[] | undefined;
  /** The context without a client certificate. Most endpoints use it, so it is never evicted. */
  #defaultContext: SecureContext | undefined;
  readonly #contexts: LRUCache<string, SecureContext>;
  readonly #contextMutex = new FairMutex();
  readonly #sessions = new LRUCache<string, Buffer>({
    maxSize: MAX_SESSION_CACHE_BYTES,
    sizeCalculation: (session, key) => session.length + key.length,
  });

  constructor({ ca = [] }: NetworkOptions) {
    const customCa = [ca].flat();
    this.#ca = customCa.length > 0 ? [...getCACertificates("default"), ...customCa] : undefined;
    this.#contexts = new LRUCache({ max: this.#ca ? MAX_CONTEXTS_WITH_CUSTOM_CA : MAX_CONTEXTS });
  }

  /** The options of `tls.connect` that verify the server's certificate against the host of `url`, not its address. */
  getVerificationOptions(url: URL, secureContext = this.#getDefaultContext()): ConnectionOptions & { host: string } {
    const host = getHost(url).replace(/\.$/, "");
    // `rejectUnauthorized` is explicit, so that NODE_TLS_REJECT_UNAUTHORIZED=0 does not disable verification.
    return { host, servername: isIP(host) ? undefined : host, secureContext, rejectUnauthorized: true };
  }

  async startTls(socket: Socket, peer: Peer, tenant?: FairnessKey): Promise<Socket> {
    try {
      const secureContext = this.#getCachedContext(peer) ?? (await this.#createContext(peer, socket, tenant));
      const tlsSocket = connect({
        ...this.getVerificationOptions(peer.url, secureContext),
        socket,
        session: this.#sessions.get(peer.key),
        ALPNProtocols: ["http/1.1"],
      });
      tlsSocket.on("session", (session) => this.#sessions.set(peer.key, session));
      tlsSocket.on("error", () => {});
      await once(tlsSocket, "secureConnect");
      return tlsSocket;
    } catch (error) {
      this.#sessions.delete(peer.key);
      socket.destroy();
      throw error;
    }
  }

  #getCachedContext({ identity }: Peer): SecureContext | undefined {
    return identity ? this.#contexts.get(identity) : this.#getDefaultContext();
  }

  #getDefaultContext(): SecureContext {
    this.#defaultContext ??= createSecureContext({ ca: this.#ca });
    return this.#defaultContext;
  }

  /** Creates at most one context in each tick: with `network.ca`, one blocks the event loop for about 20 ms. */
  #createContext(peer: Peer, socket: Socket, tenant: FairnessKey | undefined): Promise<SecureContext> {
    return this.#contextMutex.runExclusive(tenant, async () => {
      if (!this.#contexts.has(peer.identity)) await nextTick();
      if (socket.destroyed) throw socket.errored ?? new Error("The socket closed before the TLS handshake.");
      const context = this.#contexts.get(peer.identity) ?? createSecureContext({ ...peer.certificate, ca: this.#ca });
      this.#contexts.set(peer.identity, context);
      return context;
    });
  }
}
