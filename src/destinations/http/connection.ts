import type { Socket } from "node:net";
import { type buildConnector, Client } from "undici";
import { Node } from "yallist";
import type { FairnessKey } from "../destination.ts";
import type { Dialer, DialStage } from "./dialer.ts";
import type { RawResponse } from "./raw-response.ts";
import type { Peer } from "./tls-connector.ts";

const CLIENT_OPTIONS: Client.Options = {
  // `RequestTimeouts` covers the whole request, so undici's timeouts for its phases are disabled.
  headersTimeout: 0,
  bodyTimeout: 0,
  keepAliveTimeout: 15_000,
  keepAliveMaxTimeout: 60_000,
  keepAliveTimeoutThreshold: 1_000,
  // Large cookies and security policies exceed the default of 16 KiB.
  maxHeaderSize: 65_536,
};

/** Shared, because creating and formatting a stack trace is a quarter of the cost of destroying a connection. */
const DESTROYED_ERROR = new Error("The connection was destroyed.");

/** One undici client, and therefore one socket, with at most one request in flight. */
export class Connection {
  readonly peer: Peer;
  readonly client: Client;
  /** Linked into the pool's idle list while the connection is idle. */
  readonly idleNode: Node<Connection> = new Node<Connection>(this);
  /** The tenant of the current request. */
  tenant: FairnessKey | undefined;
  socket: Socket | undefined;
  /** The `performance.now()` time at which `socket` was dialed. */
  dialedAt = 0;
  /** Set while dialing. */
  stage: DialStage | undefined;
  /** True if `socket` has already carried a response. */
  isReused = false;
  /** While set, receives each chunk from `socket` before undici parses it. */
  rawResponse: RawResponse | undefined;
  /** Removes the connection from its pool if it is idle. */
  readonly onClose: (connection: Connection) => void;
  readonly #dialer: Dialer;
  #dialController: AbortController | undefined;

  constructor(peer: Peer, dialer: Dialer, onClose: (connection: Connection) => void) {
    this.peer = peer;
    this.#dialer = dialer;
    this.onClose = onClose;
    this.client = new Client(peer.url.origin, { ...CLIENT_OPTIONS, connect: (_, callback) => this.#dial(callback) });
  }

  /** Also aborts a dial in progress, which `Client.destroy` does not. */
  destroy(): void {
    this.#dialController?.abort();
    this.client.destroy(DESTROYED_ERROR, () => {});
  }

  #dial(callback: buildConnector.Callback): void {
    this.isReused = false;
    this.dialedAt = performance.now();
    this.#dialController = new AbortController();
    const onStage = (stage: DialStage): void => {
      if (this.#dialController) this.stage = stage;
    };
    this.#dialer.dial(this.peer, { tenant: this.tenant, signal: this.#dialController.signal, onStage }).then(
      (socket) => {
        this.#dialController = undefined;
        this.stage = undefined;
        this.socket = socket.once("close", () => this.onClose(this));
        // undici listens for "readable", so "data" is emitted from within its `read()` calls and consumes nothing.
        socket.pause().on("data", (chunk: Buffer) => this.rawResponse?.add(chunk, socket.writableLength > 0));
        callback(null, socket);
      },
      (error) => callback(error, null),
    );
  }
}
