import type { DestinationSettings, Message, Sender, SendResult } from "../destination.ts";
import { Redactor } from "../redactor.ts";
import { classifyStatus, isEndpointWideStatus, isOverloadStatus } from "./classify-status.ts";
import { recordRequestHeaders, recordResponseHeaders } from "./recorded-headers.ts";
import type { HttpResult, Route, Transport } from "./transport.ts";

const DEFAULT_HEADERS = {
  "content-type": "application/json",
  "user-agent": "Hooklane",
  // Web application firewalls score a request without `accept` as suspicious (OWASP CRS rule 920300).
  accept: "*/*",
};

function listCredentials({ login, customHeaders, oauth2 }: DestinationSettings): string[] {
  const credentials = Object.values(customHeaders);
  if (oauth2) credentials.push(oauth2.clientSecret);
  if (login === null) return credentials;
  const separator = login.indexOf(":");
  // A user name without a password is a token.
  const password = login.slice(separator + 1) || login.slice(0, separator);
  return [...credentials, login, password, Buffer.from(login).toString("base64")];
}

/** Sends messages to one endpoint as POST requests, and classifies the responses by status. */
export class HttpSender implements Sender {
  readonly #settings: DestinationSettings;
  readonly #route: Route;
  /** Alternating names and values. */
  readonly #fixedHeaders: readonly string[];
  #redactor: Redactor | undefined;

  constructor(transport: Transport, settings: DestinationSettings) {
    const { url, clientCertificate, login, customHeaders } = settings;
    this.#settings = settings;
    this.#route = transport.createRoute({ url, clientCertificate });
    this.#fixedHeaders = Object.entries({
      ...DEFAULT_HEADERS,
      ...(login !== null && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
      ...customHeaders,
    }).flat();
  }

  send(message: Message, onResult: (result: SendResult) => void): void {
    const { body, timeoutMs, isTest } = message;
    const headers = this.#fixedHeaders.concat(message.headers);
    this.#route.post(headers, body, timeoutMs, (result) => onResult(this.#classify(result, headers, isTest)), message);
  }

  #getRedactor(): Redactor {
    this.#redactor ??= new Redactor(listCredentials(this.#settings));
    return this.#redactor;
  }

  #classify(result: HttpResult, requestHeaders: readonly string[], isTest: boolean): SendResult {
    const settings = this.#settings;
    const responseClass = classifyStatus(result.responseStatus, settings);
    const isAccepted = responseClass === "accepted";
    const recordsHeaders = isTest || !isAccepted;
    return {
      responseStatus: result.responseStatus,
      responseBody: result.responseBody && this.#getRedactor().redact(result.responseBody, result.responseTruncated),
      responseTruncated: result.responseTruncated,
      latencyMs: result.latencyMs,
      failureKind: isAccepted ? null : result.failureKind,
      error: isAccepted ? null : result.error,
      validationReason: result.validationReason,
      resolvedIp: result.resolvedIp,
      requestHeaders: recordsHeaders ? recordRequestHeaders(requestHeaders, settings) : null,
      responseHeaders:
        recordsHeaders && result.headers ? recordResponseHeaders(result.headers, settings, this.#getRedactor()) : null,
      responseClass,
      isOverloaded: !isAccepted && isOverloadStatus(result.responseStatus),
      retryAfterMs: isAccepted ? null : result.retryAfterMs,
      endpointRetryAfterMs: !isAccepted && isEndpointWideStatus(result.responseStatus) ? result.retryAfterMs : null,
      isLocalError: result.isLocalError,
      challengeResponse: result.challengeResponse,
    };
  }
}
