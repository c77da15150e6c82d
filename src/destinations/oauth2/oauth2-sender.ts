import { hash } from "node:crypto";
import { withTimeout } from "../../util/timeout.ts";
import type { DestinationSettings, Message, OAuth2Client, Sender, SendResult } from "../destination.ts";
import { DispatchError } from "../dispatch-error.ts";
import { createFailure } from "../http/http-result.ts";
import { HttpSender } from "../http/http-sender.ts";
import type { Route, Transport } from "../http/transport.ts";
import type { Token, TokenCache } from "./token-cache.ts";
import { requestToken } from "./token-request.ts";

/** Sends HTTP requests with a Bearer token. The message's timeout covers the token request and the resend after a 401. */
export class OAuth2Sender implements Sender {
  readonly #transport: Transport;
  readonly #tokens: TokenCache;
  readonly #settings: DestinationSettings;
  readonly #client: OAuth2Client;
  readonly #cacheKey: string;
  readonly #tokenRoute: Route;
  #authorized: { token: Token; sender: HttpSender } | undefined;

  constructor(transport: Transport, tokens: TokenCache, settings: DestinationSettings, client: OAuth2Client) {
    this.#transport = transport;
    this.#tokens = tokens;
    this.#settings = settings;
    this.#client = client;
    this.#cacheKey = hash("sha256", JSON.stringify(client), "base64");
    this.#tokenRoute = transport.createServiceRoute({
      url: client.tokenUrl,
      clientCertificate: settings.clientCertificate,
    });
  }

  send(message: Message, onResult: (result: SendResult) => void): void {
    const startedAt = performance.now();
    const getElapsedMs = (): number => Math.round(performance.now() - startedAt);
    this.#sendAuthorized(message, () => message.timeoutMs - getElapsedMs()).then(
      (result) => onResult({ ...result, latencyMs: getElapsedMs() }),
      (error) => {
        const failure = createFailure(error, getElapsedMs());
        onResult({ ...failure, error: `The OAuth2 token request failed: ${failure.error}` });
      },
    );
  }

  async #sendAuthorized(message: Message, getRemainingMs: () => number): Promise<SendResult> {
    const token = await this.#getToken(message, getRemainingMs());
    const result = await this.#post(message, token, getRemainingMs());
    const isUnauthorized = result.responseStatus === 401 && result.responseClass !== "accepted";
    if (!isUnauthorized || Date.now() < token.replaceableAt) return result;
    const renewed = await this.#getToken(message, getRemainingMs(), token);
    return this.#post(message, renewed, getRemainingMs());
  }

  #getToken({ tenant, timeoutMs }: Message, remainingMs: number, rejected?: Token): Token | Promise<Token> {
    const request = (): ReturnType<typeof requestToken> =>
      requestToken(this.#tokenRoute, this.#client, Math.max(1, remainingMs), tenant);
    const token = this.#tokens.getToken(this.#cacheKey, request, rejected);
    if (!(token instanceof Promise)) return token;
    return withTimeout(token, remainingMs, () => {
      throw new DispatchError(`Timed out after ${timeoutMs} ms`);
    });
  }

  /** The body is not released early, because a 401 sends it again. */
  async #post(message: Message, token: Token, remainingMs: number): Promise<SendResult> {
    if (remainingMs <= 0) throw new DispatchError(`Timed out after ${message.timeoutMs} ms`);
    const sender = this.#getSender(token);
    const result = await new Promise<SendResult>((resolve) =>
      sender.send({ ...message, timeoutMs: remainingMs, onBodyReleased: undefined }, resolve),
    );
    if (result.responseClass === "accepted") token.replaceableAt = 0;
    return result;
  }

  /** As a custom header, the token is redacted in the recorded headers and response body. */
  #getSender(token: Token): HttpSender {
    if (this.#authorized?.token !== token) {
      const customHeaders = { ...this.#settings.customHeaders, authorization: `Bearer ${token.value}` };
      this.#authorized = { token, sender: new HttpSender(this.#transport, { ...this.#settings, customHeaders }) };
    }
    return this.#authorized.sender;
  }
}
