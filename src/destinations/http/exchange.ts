import type { IncomingHttpHeaders } from "node:http";
import type { Dispatcher } from "undici";
import { DispatchError, getErrorCode } from "../dispatch-error.ts";
import type { RequestTimeouts, TimedRequest } from "../request-timeouts.ts";
import type { Connection } from "./connection.ts";
import type { ConnectionPool } from "./connection-pool.ts";
import { createErrorResult, createResponseResult } from "./http-result.ts";
import { RawResponse } from "./raw-response.ts";
import { ResponseReader } from "./response-reader.ts";
import type { Peer } from "./tls-connector.ts";
import type { HttpResult, PostOptions } from "./transport.ts";

type Controller = Dispatcher.DispatchController;

const SOCKET_CLOSED_CODES = new Set(["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"]);
/** A stale socket fails within one round trip. After this time, the receiver may have processed the request. */
const STALE_SOCKET_WINDOW_MS = 1_000;

export interface ExchangeContext {
  readonly pool: ConnectionPool;
  readonly timeouts: RequestTimeouts;
  readonly responseChars: number;
}

/**
 * One request and its response. It implements undici's handler callbacks, which avoids allocating a stream, and never
 * pauses the parser: some undici releases crash the process if a socket closes while the parser is paused.
 */
export class Exchange implements Dispatcher.DispatchHandler, TimedRequest {
  readonly startedAt = performance.now();
  readonly timeoutMs: number;
  timeoutNode: TimedRequest["timeoutNode"];
  readonly #context: ExchangeContext;
  readonly #request: Dispatcher.DispatchOptions;
  readonly #onResult: (result: HttpResult) => void;
  #onBodyReleased: PostOptions["onBodyReleased"];
  #releaseTimer: NodeJS.Timeout | undefined;
  #connection: Connection | undefined;
  #response: ResponseReader | undefined;
  /** False once a response has started or the body has been released. */
  #canResend = true;
  #hasEnded = false;

  constructor(
    context: ExchangeContext,
    request: Dispatcher.DispatchOptions,
    timeoutMs: number,
    onResult: (result: HttpResult) => void,
  ) {
    this.#context = context;
    this.timeoutMs = timeoutMs;
    this.#request = request;
    this.#onResult = onResult;
  }

  start(peer: Peer, options: PostOptions | undefined): void {
    this.#onBodyReleased = options?.onBodyReleased;
    if (this.#context.timeouts.add(this)) this.#sendOn(this.#context.pool.acquire(peer, options?.tenant));
  }

  expire(): void {
    const stage = this.#connection?.stage ?? "the response";
    this.abort(new DispatchError(`Timed out after ${this.timeoutMs} ms waiting for ${stage}`, stage === "the proxy"));
  }

  abort(error: unknown): void {
    this.#end(false, error);
  }

  /** Called just before the request is written. A process that was suspended past `timeoutMs` must not send it. */
  onRequestStart(controller: Controller): void {
    if (!this.#hasEnded && this.#getElapsedMs() > this.timeoutMs) this.expire();
    if (this.#hasEnded) controller.abort(new Error("The request has ended."));
    else if (this.#connection) this.#connection.rawResponse = new RawResponse();
  }

  /** Called when the request has been passed to the socket. The body is released once no write or resend needs it. */
  onRequestSent(): void {
    const connection = this.#connection;
    if (!this.#onBodyReleased) return;
    // The callback of an empty write runs after all earlier writes have completed.
    connection?.socket?.write("", (error) => {
      if (error || this.#hasEnded || connection !== this.#connection) return;
      const delayMs = connection.isReused ? STALE_SOCKET_WINDOW_MS - this.#getElapsedMs() : 0;
      this.#releaseTimer = setTimeout(() => this.#releaseBody(), Math.max(0, delayMs));
    });
  }

  onResponseStarted(): void {
    this.#canResend = false;
  }

  onResponseStart(_: Controller, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.#response = new ResponseReader(status, headers, this.#context.responseChars);
    if (this.#connection) this.#connection.rawResponse = undefined;
  }

  onResponseData(_: Controller, chunk: Buffer): void {
    if (!this.#response?.add(chunk)) this.#end(false);
  }

  onResponseEnd(): void {
    const socket = this.#connection?.socket;
    const response = this.#response;
    if (response) response.isComplete = true;
    if (!socket?.writableLength) this.#end(true);
    // The receiver responded before reading the whole request. Unless the status is an error, finish writing the body.
    else if (response && response.status < 400) socket.write("", (error) => this.#end(!error));
    else this.#end(false);
  }

  onResponseError(_: Controller, error: Error): void {
    const connection = this.#connection;
    if (this.#hasEnded || !connection) return;
    const wasClosedWhileIdle =
      connection.isReused &&
      SOCKET_CLOSED_CODES.has(getErrorCode(error)) &&
      this.#getElapsedMs() < STALE_SOCKET_WINDOW_MS;
    if (wasClosedWhileIdle && this.#canResend) {
      const { pool } = this.#context;
      clearTimeout(this.#releaseTimer);
      queueMicrotask(() => pool.discard(connection));
      this.#sendOn(pool.open(connection.peer, connection.tenant));
      return;
    }
    this.#response ??= connection.rawResponse?.parseLeniently(this.#context.responseChars);
    this.abort(error);
  }

  #getElapsedMs(): number {
    return performance.now() - this.startedAt;
  }

  #sendOn(connection: Connection): void {
    this.#connection = connection;
    connection.client.dispatch(this.#request, this);
  }

  #releaseBody(): void {
    this.#canResend = false;
    this.#onBodyReleased?.();
  }

  /** If a status has arrived, it decides the result, even if reading the body failed with `error`. */
  #end(isReusable: boolean, error?: unknown): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const { pool, timeouts, responseChars } = this.#context;
    timeouts.delete(this);
    clearTimeout(this.#releaseTimer);
    const latencyMs = Math.round(this.#getElapsedMs());
    const result = this.#response
      ? createResponseResult(this.#response, latencyMs, responseChars)
      : createErrorResult(error, latencyMs);
    // undici's parser is still on the call stack. It is not re-entrant, and would catch errors thrown by `onResult`.
    void Promise.resolve().then(() => {
      const connection = this.#connection;
      if (connection && isReusable) pool.release(connection);
      else if (connection) pool.discard(connection);
      this.#onResult(result);
    });
  }
}
