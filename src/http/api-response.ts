import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";

/** How long a client may take to read a response that occupies a concurrency slot. */
const SEND_TIMEOUT_MS = 60_000;
/** About one socket buffer. A shorter body counts as sent once the framework has it. */
const CHUNK_BYTES = 64 * 1_024;

/** The status, headers and body of a response, before conversion to a Fetch `Response`. */
export class ApiResponse {
  readonly status: number;
  readonly body: string | ReadableStream<Uint8Array> | null;
  readonly headers: Record<string, string>;
  /** For a streamed body: settles when the operation that writes it has ended. */
  completion: Promise<unknown> | undefined;
  #onSent: (() => void) | undefined;

  constructor(status: number, body: ApiResponse["body"], contentType?: string) {
    this.status = status;
    this.body = body;
    this.headers = { "cache-control": "no-store", "x-content-type-options": "nosniff" };
    if (contentType) this.headers["content-type"] = contentType;
  }

  static json(status: number, value: unknown, contentType = "application/json"): ApiResponse {
    return new ApiResponse(status, JSON.stringify(value), contentType);
  }

  /** Calls `listener` when the body is no longer buffered: after sending, a disconnect or a timeout. */
  onSent(listener: () => void): void {
    if (this.completion) this.completion.then(listener, listener);
    else if (typeof this.body === "string" && this.body.length > CHUNK_BYTES) this.#onSent = listener;
    else listener();
  }

  /** Writes a string body directly to `outgoing` if there is one: a `Response` would wrap it in a costly stream. */
  send(outgoing?: ServerResponse): Response {
    const { status, body, headers } = this;
    const onSent = this.#onSent;
    if (typeof body !== "string") return new Response(body, { status, headers });
    if (!outgoing) return new Response(onSent ? createTrackedStream(body, onSent) : body, { status, headers });
    if (onSent) trackResponse(outgoing, onSent);
    headers["content-length"] = String(Buffer.byteLength(body));
    outgoing.writeHead(status, headers).end(body);
    return RESPONSE_ALREADY_SENT;
  }
}

/** Returns the function that reports completion. If it is not called within `SEND_TIMEOUT_MS`, `abort` is. */
function startSendTimer(onSent: () => void, abort: () => void): () => void {
  const timer = setTimeout(() => {
    abort();
    onSent();
  }, SEND_TIMEOUT_MS).unref();
  return () => {
    clearTimeout(timer);
    onSent();
  };
}

function trackResponse(outgoing: ServerResponse, onSent: () => void): void {
  if (outgoing.closed) onSent();
  else
    outgoing.once(
      "close",
      startSendTimer(onSent, () => outgoing.destroy()),
    );
}

/** Under a Fetch server, the server's reads of the stream are the only signal of the client's progress. */
function createTrackedStream(text: string, onSent: () => void): ReadableStream<Uint8Array> {
  let remaining = Buffer.from(text);
  let finish: () => void;
  return new ReadableStream({
    start(controller) {
      finish = startSendTimer(onSent, () => controller.error(new Error("The client did not read the response.")));
    },
    pull(controller) {
      controller.enqueue(remaining.subarray(0, CHUNK_BYTES));
      remaining = remaining.subarray(CHUNK_BYTES);
      if (remaining.length > 0) return;
      controller.close();
      finish();
    },
    cancel: () => finish(),
  });
}
