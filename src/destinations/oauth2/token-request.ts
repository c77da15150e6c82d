import * as oauth from "oauth4webapi";
import type { FairnessKey, OAuth2Client } from "../destination.ts";
import { DispatchError } from "../dispatch-error.ts";
import { describeStatus, toResultError } from "../http/http-result.ts";
import { postAndWait } from "../http/post-and-wait.ts";
import type { HttpResult, Route } from "../http/transport.ts";

/** Applies to a token without `expires_in`. A 401 replaces it earlier. */
const DEFAULT_LIFETIME_S = 3_600;
const TOKEN_PATTERN = /^[!-~]{1,16384}$/;

export interface IssuedToken {
  value: string;
  lifetimeMs: number;
}

/**
 * RFC 6749, 2.3.1 requires form encoding. The library's `ClientSecretBasic` also encodes `-`, `_` and `.`, which fails
 * with the servers that do not decode. Servers of both kinds accept those characters unencoded.
 */
function createBasicAuthentication({ clientId, clientSecret }: OAuth2Client): oauth.ClientAuth {
  const login = `${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`;
  return (_server, _client, _body, headers) => headers.set("authorization", `Basic ${btoa(login)}`);
}

function parseJsonObject(text: string | null): Record<string, unknown> {
  try {
    return Object(JSON.parse(text ?? ""));
  } catch {
    return {};
  }
}

/** Only the `error` code of a failure is reported: the rest of the body can quote the client secret. */
function toTokenResponse(result: HttpResult, clientSecret: string): Response {
  if (result.responseStatus === null) throw toResultError(result);
  const { error, access_token, token_type, expires_in } = parseJsonObject(result.responseBody);
  if (result.failureKind !== null || !access_token) {
    const isCode = typeof error === "string" && /^[\w.-]{1,64}$/.test(error) && !error.includes(clientSecret);
    const problem =
      result.failureKind === null ? "The response has no access_token" : describeStatus(result.responseStatus);
    throw new DispatchError(isCode ? `${problem} (${error})` : problem);
  }
  // The other members are unused, and the library would reject an `id_token`, whose issuer is unknown here.
  return Response.json({ access_token, token_type: token_type ?? "bearer", expires_in: expires_in ?? undefined });
}

/** Performs the client credentials grant on `route`. Rejects with a `DispatchError` or a `UrlValidationError`. */
export async function requestToken(
  route: Route,
  settings: OAuth2Client,
  timeoutMs: number,
  tenant: FairnessKey | undefined,
): Promise<IssuedToken> {
  const { tokenUrl, clientId, clientSecret, scopes, audience, authMethod } = settings;
  const server = { issuer: new URL(tokenUrl).origin, token_endpoint: tokenUrl };
  const client = { client_id: clientId };
  const authentication =
    authMethod === "client_secret_post" ? oauth.ClientSecretPost(clientSecret) : createBasicAuthentication(settings);
  const parameters = { ...(scopes.length > 0 && { scope: scopes.join(" ") }), ...(audience && { audience }) };
  const response = await oauth.clientCredentialsGrantRequest(server, client, authentication, parameters, {
    headers: { "user-agent": "Hooklane" },
    // `route` applies `network.allowHttp`.
    [oauth.allowInsecureRequests]: true,
    [oauth.customFetch]: async (_url, { headers, body }) =>
      toTokenResponse(await postAndWait(route, headers, Buffer.from(body.toString()), timeoutMs, tenant), clientSecret),
  });
  const token = await oauth.processClientCredentialsResponse(server, client, response).catch(() => undefined);
  if (token?.token_type !== "bearer" || !TOKEN_PATTERN.test(token.access_token)) {
    throw new DispatchError("The response is not a valid Bearer token");
  }
  return { value: token.access_token, lifetimeMs: 1_000 * (token.expires_in || DEFAULT_LIFETIME_S) };
}
