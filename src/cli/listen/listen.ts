import type { IncomingMessage, ServerResponse } from "node:http";
import { detectHeaderPrefix } from "../../crypto/signature-headers.ts";
import { parseBatchedEvents } from "../../domain/batch.ts";
import { createVerifier, type Signed } from "../../receiver/index.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { type ErrorSummary, summarizeError } from "../errors.ts";
import { type Address, startServer } from "../service/server.ts";
import { createStopSignal, waitForAbort } from "../signals.ts";
import { flushOutput, outputClosed, printError, printResult } from "../terminal/output.ts";
import { colorize, formatCount, formatTimeOfDay, indent, toJson } from "../terminal/text.ts";
import { readAllBytes } from "../values.ts";
import { createKeySource, type KeyFlags, type Keys } from "./keys.ts";

const STOP_TIMEOUT_MS = 1_000;

export interface ListenFlags extends KeyFlags, Address {
  status: number;
  count?: number;
}

interface ReceivedRequest {
  time: Date;
  method: string | undefined;
  path: string;
  /** The `webhook-id` header, or its equivalent under another prefix, whether or not it was verified. */
  id: string | null;
  /** Set only for a verified batch. */
  eventIds?: string[];
  verified: boolean;
  /** Whether it was an endpoint's verification challenge. */
  challenge: boolean;
  /** The response status. */
  status: number;
  error: ErrorSummary | null;
  body: string;
}

export async function listen(flags: ListenFlags): Promise<void> {
  const source = await createKeySource(flags);
  const countReached = new AbortController();
  let webhookCount = 0;

  async function receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url: path = "/", headers } = request;
    let body: Buffer = Buffer.alloc(0);
    let signed: Signed | undefined;
    let error: ErrorSummary | null = null;
    try {
      body = await readAllBytes(request, "The body");
      signed = verify(await source.findKeys(headers.host ?? "", path.replace(/\?.*/, "")), body, request);
    } catch (cause) {
      error = summarizeError(cause);
    }
    const verified = signed !== undefined;
    const challenge = Object.keys(signed?.responseHeaders ?? {}).length > 0;
    const status = challenge ? 204 : verified ? flags.status : 401;
    const id = headers[`${detectHeaderPrefix(headers)}-id`]?.toString() ?? null;
    const eventIds = verified ? parseBatchedEvents(id, body)?.map((event) => event.id) : undefined;
    const received = {
      time: new Date(),
      method,
      path,
      id,
      eventIds,
      verified,
      challenge,
      status,
      error,
      body: body.toString(),
    };
    printResult(flags, received, formatRequest);
    await flushOutput();
    // If the webhook could not be printed, 503 makes the sender retry it.
    response.writeHead(outputClosed.aborted ? 503 : status, signed?.responseHeaders).end();
    if (verified && !challenge) webhookCount += eventIds?.length ?? 1;
    if (flags.count !== undefined && webhookCount >= flags.count) countReached.abort();
  }

  const stopSignals = [createStopSignal(), countReached.signal, outputClosed];
  const server = await startServer(flags, receive);
  printError(flags.json ? toJson({ url: server.url }) : `Listening on ${server.url}`);
  await Promise.race(stopSignals.map(waitForAbort));
  await server.close(STOP_TIMEOUT_MS);
  await source.close();
}

function verify(candidates: readonly Keys[], body: Buffer, { headers }: IncomingMessage): Signed {
  const errors: unknown[] = [];
  for (const keys of candidates) {
    try {
      return createVerifier({ ...keys, headerPrefixes: [detectHeaderPrefix(headers)] }).verifySignature(body, headers);
    } catch (error) {
      errors.push(error);
    }
  }
  // Any other error comes from the key whose signature matched, so it is more specific.
  throw errors.find((error) => summarizeError(error).code !== "SIGNATURE_INVALID") ?? errors[0];
}

function formatRequest({ time, method, path, id, eventIds, challenge, status, error, body }: ReceivedRequest): string {
  const result = error
    ? colorize("red", "rejected")
    : colorize("green", challenge ? "answered a challenge" : "verified");
  const lines = [
    `${formatTimeOfDay(time)} ${result} ${status} ${escapeControlCharacters([method, path, id].filter(Boolean).join(" "))}`,
  ];
  if (error) lines.push(colorize("red", `  ${escapeControlCharacters(error.message)}`));
  if (eventIds) lines.push(`  A batch of ${formatCount(eventIds.length, "event")}.`);
  if (body) lines.push(indent(body));
  return lines.join("\n");
}
