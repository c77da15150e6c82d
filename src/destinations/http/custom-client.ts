import { getErrorMessage } from "../../api/errors.ts";
import type { HttpClient, HttpClientResult } from "../../api/options.ts";
import { DispatchError } from "../dispatch-error.ts";
import { toHeaderRecord } from "../header-list.ts";
import { Redactor } from "../redactor.ts";
import type { RequestTimeouts, TimedRequest } from "../request-timeouts.ts";
import type { Dialer } from "./dialer.ts";
import { createErrorResult, createResponseResult, sanitizeText } from "./http-result.ts";
import type { HttpResult, Route } from "./transport.ts";

const MAX_ERROR_CHARS = 200;

export interface CustomClientContext {
  readonly httpClient: HttpClient;
  readonly dialer: Dialer;
  readonly timeouts: RequestTimeouts;
  readonly responseChars: number;
}

/** The errors of HTTP clients often quote the request, including its credentials. */
function redactHeaderValues(error: unknown, headers: Record<string, string>): DispatchError {
  const redacted = new Redactor(Object.values(headers)).redact(getErrorMessage(error));
  return new DispatchError(sanitizeText(redacted, MAX_ERROR_CHARS) || "The request failed");
}

function isStatus(value: unknown): value is number {
  return Number.isInteger(value) && Number(value) >= 100 && Number(value) <= 999;
}

/** Throws if `success` is false and `statusCode` does not report an error. */
function toHttpResult(result: HttpClientResult, latencyMs: number, responseChars: number): HttpResult {
  const status = isStatus(result.statusCode) ? result.statusCode : undefined;
  if (!result.success && (status ?? 0) < 300) throw new Error(result.error ?? "The HTTP client reported a failure");
  const response = {
    status: status ?? 200,
    text: typeof result.body === "string" ? result.body : "",
    isComplete: true,
    headers: Object.fromEntries(
      Object.entries(result.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
    ),
  };
  return createResponseResult(response, latencyMs, responseChars);
}

/** Sends through the `httpClient` option, with the same address check and timeout as the built-in client. */
export function createCustomClientRoute(
  url: URL,
  { httpClient, dialer, timeouts, responseChars }: CustomClientContext,
): Route {
  return {
    post(headerList, body, timeoutMs, onResult, options) {
      const startedAt = performance.now();
      const getElapsedMs = (): number => Math.round(performance.now() - startedAt);
      let hasEnded = false;
      const end = (httpResult: HttpResult): void => {
        if (hasEnded) return;
        hasEnded = true;
        timeouts.delete(request);
        process.nextTick(onResult, httpResult);
      };
      const abort = (error: unknown): void => end(createErrorResult(error, getElapsedMs()));
      const expire = (): void => abort(new DispatchError(`Timed out after ${timeoutMs} ms`));
      const request: TimedRequest = { startedAt, timeoutMs, abort, expire };

      async function send(): Promise<void> {
        const remainingMs = timeoutMs - getElapsedMs();
        if (hasEnded || remainingMs <= 0) return;
        const headers = toHeaderRecord(headerList);
        try {
          const result = await httpClient.post(url.href, headers, body.toString(), remainingMs);
          end(toHttpResult(result, getElapsedMs(), responseChars));
        } catch (error) {
          throw redactHeaderValues(error, headers);
        }
      }

      if (timeouts.add(request)) dialer.checkUrl(url, options?.tenant).then(send).catch(abort);
    },
  };
}
