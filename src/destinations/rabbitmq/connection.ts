import type { Socket } from "node:net";
import { type ChannelModel, type ConfirmChannel, connect, type Message } from "amqplib";
import {
  type ConnectToDestination,
  type DestinationConnection,
  type DestinationContext,
  DestinationError,
  type DestinationMessage,
  type DestinationValues,
} from "../../api/destinations.ts";

/** amqplib's default of 64 MiB would let each broker make the worker buffer that much. */
const MAX_FRAME_BYTES = 256 * 1024;
/** How many more bytes a broker may send than it has received. It sends only confirms and returned messages. */
const MAX_EXCESS_BYTES = 1024 * 1024;
const REPLY_TEXT_PATTERN = /with message "(.*)"$/s;
const MAX_SIZE_PATTERN = /message size \d+ is larger than (?:configured )?max size (\d+)/;

interface PendingMessage {
  id: string;
  isReturned: boolean;
}

/** amqplib reports a broker's reply only in an error's message. A socket error has a string `code`, and is unchanged. */
function toBrokerError(error: unknown, byteCount = 0): unknown {
  if (!(error instanceof Error) || error instanceof DestinationError) return error;
  if (typeof (error as { code?: unknown }).code === "string") return error;
  const replyText = REPLY_TEXT_PATTERN.exec(error.message)?.[1];
  if (replyText) {
    // An oversized message closes the channel, which also fails the other unconfirmed messages.
    const isPermanent = byteCount > Number(MAX_SIZE_PATTERN.exec(replyText)?.[1] ?? Infinity);
    return new DestinationError(`The broker replied: ${replyText}`, { isPermanent });
  }
  return new DestinationError(
    error.message.startsWith("Expected ConnectionOpenOk")
      ? "The virtual host does not exist, or the user has no access to it"
      : "The connection was closed without a valid AMQP response",
  );
}

/** One AMQP connection with one channel in confirm mode. It is discarded when either closes. */
class RabbitMqConnection implements DestinationConnection {
  readonly #model: ChannelModel;
  readonly #context: DestinationContext;
  readonly #values: DestinationValues;
  readonly #pending = new Set<PendingMessage>();
  #channel: ConfirmChannel | undefined;
  /** The first error, which is the cause of any later one. */
  #error: unknown;
  /** Set while the broker has a memory or disk alarm. */
  #blockedReason: string | undefined;

  constructor(model: ChannelModel, values: DestinationValues, context: DestinationContext) {
    this.#model = model;
    this.#values = values;
    this.#context = context;
    model.on("error", this.#onClosed).on("close", this.#onClosed);
    model.on("blocked", (reason) => (this.#blockedReason = reason));
    model.on("unblocked", () => (this.#blockedReason = undefined));
    // amqplib buffers an incoming message of any size, and has no option to limit it.
    const socket = (model.connection as unknown as { stream: Socket }).stream;
    socket.on("data", () => {
      if (socket.bytesRead <= socket.bytesWritten + MAX_EXCESS_BYTES) return;
      socket.destroy(new DestinationError("The broker sent more data than AMQP requires"));
    });
  }

  async openChannel(): Promise<void> {
    this.#channel = await this.#model.createConfirmChannel();
    this.#channel.on("error", this.#onClosed).on("return", ({ properties }: Message) => {
      for (const pending of this.#pending) pending.isReturned ||= pending.id === properties.messageId;
    });
  }

  async publish(message: DestinationMessage): Promise<{ response?: string }> {
    if (this.#blockedReason !== undefined) {
      throw new DestinationError(`The broker is blocking publishers: ${this.#blockedReason}`, { isOverloaded: true });
    }
    const pending = { id: message.id, isReturned: false };
    this.#pending.add(pending);
    try {
      await this.#publishAndConfirm(message);
    } catch (error) {
      // amqplib emits the cause of a closed channel in the same tick as this rejection, so `#error` is set by now.
      if (this.#error === undefined && (error as Error).message === "message nacked") {
        throw new DestinationError("The broker did not accept the message. The queue may be full", {
          isOverloaded: true,
        });
      }
      throw toBrokerError(this.#error ?? error, message.body.length);
    } finally {
      this.#pending.delete(pending);
    }
    // The broker confirms an unroutable message too, after returning it.
    if (pending.isReturned) throw new DestinationError("No queue is bound for this exchange and routing key");
    return {};
  }

  close(): Promise<void> {
    return this.#model.close();
  }

  #publishAndConfirm({ id, headers, body }: DestinationMessage): Promise<void> {
    const { exchange = "", routingKey = "" } = this.#values;
    const options = { mandatory: true, persistent: true, contentType: "application/json", messageId: id, headers };
    return new Promise((resolve, reject) => {
      (this.#channel as ConfirmChannel).publish(exchange, routingKey, body, options, (error) =>
        error ? reject(error) : resolve(),
      );
    });
  }

  readonly #onClosed = (error?: Error): void => {
    this.#error ??= error;
    this.#context.discard();
  };
}

export const connectToRabbitMq: ConnectToDestination = async ({ values, server }, context) => {
  const socketOptions = await context.getSocketOptions();
  const address = {
    protocol: server.usesTls ? "amqps" : "amqp",
    hostname: socketOptions.host,
    port: server.port,
    username: values.username,
    password: values.password,
    // amqplib percent-decodes `vhost`.
    vhost: new URL(values.url as string).pathname.slice(1),
    maxFrameSize: MAX_FRAME_BYTES,
  };
  try {
    const clientProperties = { connection_name: "Hooklane" };
    const model = await connect(address, { ...socketOptions, noDelay: true, clientProperties });
    const connection = new RabbitMqConnection(model, values, context);
    await connection.openChannel();
    return connection;
  } catch (error) {
    throw toBrokerError(error);
  }
};
