import { hash } from "node:crypto";
import {
  type ConnectToDestination,
  type Destination,
  DestinationError,
  type DestinationMessage,
  isDestinationError,
  type ParsedDestination,
} from "../../api/destinations.ts";
import { UrlValidationError } from "../../api/errors.ts";
import type { Message, QueueSettings, Sender, SendResult } from "../destination.ts";
import { DispatchError } from "../dispatch-error.ts";
import { toHeaderRecord } from "../header-list.ts";
import { createFailure, sanitizeText } from "../http/http-result.ts";
import { Redactor } from "../redactor.ts";
import type { TimedRequest } from "../request-timeouts.ts";
import type { PooledConnection } from "./pooled-connection.ts";
import type { QueuePool } from "./queue-pool.ts";
import { toDestinationUrlError } from "./server-url.ts";

const MAX_ERROR_CHARS = 300;

const ACCEPTED = {
  responseStatus: null,
  failureKind: null,
  error: null,
  validationReason: null,
  resolvedIp: null,
  responseHeaders: null,
  responseClass: "accepted",
  isOverloaded: false,
  retryAfterMs: null,
  endpointRetryAfterMs: null,
  isLocalError: false,
  challengeResponse: null,
} as const;

type PublishOutcome = { response: string } | { error: unknown };

/** Publishes the messages of one endpoint through its `Destination`, and applies their timeouts. */
export class QueueSender implements Sender {
  readonly #pool: QueuePool;
  readonly #endpointId: string;
  readonly #destination: Destination;
  readonly #connect: ConnectToDestination;
  readonly #settings: ParsedDestination;
  readonly #key: string;
  readonly #redactor: Redactor;
  readonly #responseChars: number;

  constructor(pool: QueuePool, { endpointId, destination, connect, values }: QueueSettings, responseChars: number) {
    this.#pool = pool;
    this.#endpointId = endpointId;
    this.#destination = destination;
    this.#connect = connect;
    this.#settings = destination.parseSettings(values);
    this.#key = hash("sha256", JSON.stringify([endpointId, destination.label, values]), "base64");
    this.#redactor = new Redactor(
      destination.fields.flatMap(({ name, kind }) => (kind === "secret" && values[name]) || []),
    );
    this.#responseChars = responseChars;
  }

  send(message: Message, onResult: (result: SendResult) => void): void {
    const { timeoutMs, tenant } = message;
    const pool = this.#pool;
    const headers = toHeaderRecord(message.headers);
    let connection: PooledConnection | undefined;
    let hasEnded = false;
    const end = (outcome: PublishOutcome, isReusable: boolean): void => {
      if (hasEnded) return;
      hasEnded = true;
      pool.timeouts.delete(request);
      if (connection) pool.release(connection, isReusable);
      const result = this.#toResult(outcome, Math.round(performance.now() - request.startedAt));
      const recordsHeaders = message.isTest || "error" in outcome;
      process.nextTick(onResult, { ...result, requestHeaders: recordsHeaders ? headers : null });
    };
    const request: TimedRequest = {
      startedAt: performance.now(),
      timeoutMs,
      abort: (error) => end({ error }, false),
      expire() {
        const stage = connection?.isConnected ? "the confirmation" : "the connection";
        request.abort(new DispatchError(`Timed out after ${timeoutMs} ms waiting for ${stage}`));
      },
    };
    const publish = async (): Promise<void> => {
      this.#assertWithinLimits(message);
      connection = pool.acquire({
        key: this.#key,
        connect: this.#connect,
        settings: this.#settings,
        tenant,
        timeoutMs,
      });
      const client = await connection.ready;
      // A process that was suspended past `timeoutMs` must not publish.
      if (performance.now() - request.startedAt > timeoutMs) request.expire();
      if (hasEnded) return;
      const { response = "" } = await client.publish(this.#toDestinationMessage(message, headers));
      end({ response }, true);
    };
    if (pool.timeouts.add(request)) publish().catch((error) => end({ error }, true));
  }

  #assertWithinLimits({ headers, body }: Message): void {
    const { label, maxMessageBytes = Infinity, maxHeaderCount = Infinity } = this.#destination;
    const byteCount = headers.reduce((total, text) => total + text.length, body.length);
    if (byteCount > maxMessageBytes) {
      const problem = `The message has ${byteCount} bytes with its headers; the maximum for ${label} is ${maxMessageBytes}`;
      throw new DestinationError(problem, { isPermanent: true });
    }
    // The instance's `headerPrefixes` can have changed since the endpoint was saved.
    if (headers.length / 2 > maxHeaderCount) {
      throw new DestinationError(
        `headerPrefixes adds ${headers.length / 2} headers; the maximum for ${label} is ${maxHeaderCount}`,
      );
    }
  }

  #toDestinationMessage(
    { body, orderingKey = null, deliveryId }: Message,
    headers: Record<string, string>,
  ): DestinationMessage {
    const id = Object.values(headers)[0] as string;
    const deduplicationId = hash("sha256", `${this.#endpointId} ${id} ${deliveryId}`);
    return { id, headers, body, orderingKey, deduplicationId };
  }

  #toResult(outcome: PublishOutcome, latencyMs: number): Omit<SendResult, "requestHeaders"> {
    if ("response" in outcome) {
      const response = this.#redactor.redact(String(outcome.response));
      const responseBody = sanitizeText(response, this.#responseChars) || null;
      return { ...ACCEPTED, latencyMs, responseBody, responseTruncated: response.length > this.#responseChars };
    }
    const { error } = outcome;
    if (error instanceof UrlValidationError) {
      return createFailure(toDestinationUrlError(error, this.#settings.url), latencyMs);
    }
    if (!isDestinationError(error)) return createFailure(error, latencyMs);
    const text = this.#redactor.redact(error.message).replace(/\s+/g, " ").trim();
    return {
      ...createFailure(new DispatchError(sanitizeText(text, MAX_ERROR_CHARS)), latencyMs),
      responseClass: error.isPermanent ? "rejected" : "retryable",
      isOverloaded: error.isOverloaded,
    };
  }
}
