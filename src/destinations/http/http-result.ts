import { UrlValidationError } from "../../api/errors.ts";
import type { SendResult } from "../destination.ts";
import { DispatchError } from "../dispatch-error.ts";
import { isSuccess } from "./classify-status.ts";
import { STATUS_CODES } from "./node-http.ts";
import { parseRetryAfter } from "./retry-after.ts";
import type { HttpResult, ResponseHeaders } from "./transport.ts";

export interface HttpResponse {
  status: number;
  text: string;
  /** False if the body was not read to its end. */
  isComplete: boolean;
  headers: ResponseHeaders;
}

/** Truncates without splitting a surrogate pair, and replaces lone surrogates and non-whitespace control characters. */
export function sanitizeText(text: string, maxChars: number): string {
  const splitsPair = text.length > maxChars && (text.codePointAt(maxChars - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? maxChars - 1 : maxChars).replace(/(?![\t\n\r])[\p{Cc}\p{Cs}]/gu, "\ufffd");
}

/** Joins the values of a repeated header with commas (RFC 9110, 5.3). */
export function joinHeaderValues(header: string | readonly string[] | undefined): string | null {
  return header === undefined ? null : [header].flat().join(", ").trim();
}

/** Uses the standard reason phrase, because the receiver's is arbitrary text. */
export function describeStatus(status: number): string {
  const phrase = `HTTP ${status} ${STATUS_CODES[status] ?? ""}`.trimEnd();
  return status >= 300 && status < 400 ? `${phrase}; redirects are not followed` : phrase;
}

export function createResponseResult(response: HttpResponse, latencyMs: number, responseChars: number): HttpResult {
  const { status, text, headers } = response;
  const retryAfter = joinHeaderValues(headers["retry-after"]);
  const isAccepted = isSuccess(status);
  return {
    responseStatus: status,
    responseBody: (text && sanitizeText(text, responseChars)) || null,
    responseTruncated: !response.isComplete || text.length > responseChars,
    latencyMs,
    failureKind: isAccepted ? null : "http_error",
    error: isAccepted ? null : describeStatus(status),
    validationReason: null,
    resolvedIp: null,
    retryAfterMs: retryAfter === null ? null : parseRetryAfter(retryAfter, Date.now()),
    challengeResponse: joinHeaderValues(headers["webhook-challenge-response"]),
    headers,
    isLocalError: false,
  };
}

export function createErrorResult(error: unknown, latencyMs: number): HttpResult {
  const urlError = error instanceof UrlValidationError ? error : undefined;
  const failure = urlError ?? DispatchError.from(error);
  return {
    responseStatus: null,
    responseBody: null,
    responseTruncated: false,
    latencyMs,
    failureKind: urlError ? "url_validation" : "dispatch_error",
    error: failure.message,
    validationReason: urlError?.reason ?? null,
    resolvedIp: urlError?.resolvedIp ?? null,
    retryAfterMs: null,
    challengeResponse: null,
    headers: null,
    isLocalError: failure instanceof DispatchError && failure.isLocal,
  };
}

/** The inverse of `createErrorResult`, for a request that is one step of an attempt. */
export function toResultError({ error, validationReason: reason, resolvedIp, isLocalError }: HttpResult): Error {
  const message = error ?? "";
  if (reason === null) return new DispatchError(message, isLocalError);
  return new UrlValidationError(message, { reason, url: "", resolvedIp: resolvedIp ?? undefined });
}

/** The retryable result of an attempt that ended with `error` and without an HTTP response. */
export function createFailure(error: unknown, latencyMs: number): SendResult {
  const { headers: _headers, ...result } = createErrorResult(error, latencyMs);
  return {
    ...result,
    responseClass: "retryable",
    isOverloaded: false,
    endpointRetryAfterMs: null,
    requestHeaders: null,
    responseHeaders: null,
  };
}
