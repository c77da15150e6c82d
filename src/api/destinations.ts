import type { TcpNetConnectOpts } from "node:net";
import type { ConnectionOptions } from "node:tls";

/** An endpoint's `destination` without its `type`. The values are trimmed, and empty ones are omitted. */
export type DestinationValues = Readonly<Record<string, string | undefined>>;

export interface DestinationField {
  name: string;
  /** The label in the portal's form. */
  label: string;
  /** A `secret` is stored encrypted and never returned. An address guard error names the first `url` field. */
  kind: "url" | "text" | "secret";
  required: boolean;
  description: string;
}

/** The only server that an endpoint's connection can reach. */
export interface DestinationServer {
  host: string;
  port: number;
  usesTls: boolean;
}

export interface ParsedDestination {
  /** Normalized, with every credential in a `secret` field. Parsing them again must return the same result. */
  values: DestinationValues;
  /** Shown as the `url` of the endpoint and its attempts. It must contain no credential. */
  url: string;
  server: DestinationServer;
}

export interface DestinationMessage {
  /** The `webhook-id`. */
  id: string;
  /** The signature headers, with lower-case names. */
  headers: Readonly<Record<string, string>>;
  /** The signed bytes: JSON in UTF-8. */
  body: Buffer;
  /** The event's `orderingKey`, or the endpoint's id if all of its messages form one sequence. `null` if unordered. */
  orderingKey: string | null;
  /** 64 hexadecimal digits. The same on each attempt of a delivery, and different for a replay or another endpoint. */
  deduplicationId: string;
}

export interface DestinationHttpResponse {
  status: number;
  headers: Record<string, string>;
  /** At most 32,768 characters. */
  body: string;
}

/** A connection's access to its `server`, through the address guard, `network.proxy` and `network.ca`. */
export interface DestinationContext {
  /** Aborts when the connection ends. */
  readonly signal: AbortSignal;
  /** Returns the options for one call of `tls.connect`, or of `net.connect` without TLS. `signal` destroys the socket. */
  getSocketOptions(): Promise<TcpNetConnectOpts & ConnectionOptions & { host: string }>;
  /** Sends an HTTP POST on a pooled socket. Redirects are not followed. */
  post(path: string, headers: Readonly<Record<string, string>>, body: Buffer): Promise<DestinationHttpResponse>;
  /** Reports that the connection is unusable, so that the next message opens another. */
  discard(): void;
}

/** Publishes the messages of one endpoint, several at a time. Hooklane applies the timeout and the retries. */
export interface DestinationConnection {
  /** Resolves once the server has acknowledged the message. `response` is stored with the attempt. */
  publish(message: DestinationMessage): Promise<{ response?: string }>;
  /** Ends the protocol's session. The context's `signal` aborts when this settles, or after one second. */
  close?(): Promise<void>;
}

export type ConnectToDestination = (
  settings: ParsedDestination,
  context: DestinationContext,
) => Promise<DestinationConnection>;

/** A protocol other than HTTP to which endpoints can deliver. Register it under `destinations`. */
export interface Destination {
  /** The protocol's display name. */
  readonly label: string;
  readonly fields: readonly DestinationField[];
  /** The limit on the body and headers together. A larger message fails without being sent. */
  readonly maxMessageBytes?: number;
  readonly maxHeaderCount?: number;
  /** Validates without I/O, and throws a `DestinationError` with `field`. Every `required` field is present. */
  parseSettings(values: DestinationValues): ParsedDestination;
  /** Imports the client library. If it rejects, the deliveries are held. */
  load(): Promise<ConnectToDestination>;
}

export interface DestinationErrorOptions {
  /** From `parseSettings`: the invalid field. The message then completes a sentence that starts with its name. */
  field?: string;
  /** The server will never accept this message, so the delivery fails without a retry. */
  isPermanent?: boolean;
  /** The server asked for a lower rate. */
  isOverloaded?: boolean;
}

/** The endpoint's owner sees its message. Of any other error, only the `code` is shown. */
export class DestinationError extends Error {
  override name = "DestinationError";
  readonly field: string | undefined;
  readonly isPermanent: boolean;
  readonly isOverloaded: boolean;

  constructor(message: string, { field, isPermanent = false, isOverloaded = false }: DestinationErrorOptions = {}) {
    super(message);
    this.field = field;
    this.isPermanent = isPermanent;
    this.isOverloaded = isOverloaded;
  }
}

/** Compares the name, because a destination may use the CommonJS build's class while the engine is the ESM build. */
export function isDestinationError(error: unknown): error is DestinationError {
  return error instanceof Error && error.name === "DestinationError";
}
