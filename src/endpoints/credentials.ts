import { createFieldError } from "../api/errors.ts";
import { parseEndpointUrl } from "../destinations/http/url.ts";
import { REDACTED_VALUE } from "../domain/redacted-value.ts";
import type { Credentials, Settings } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";

type UrlFields = Pick<Settings, "url" | "shownUrl"> & Pick<Credentials, "login">;

function redactUserInfo(url: string, username: string, password: string): string {
  if (!username && !password) return url;
  // A user name without a password is treated as a token, and is redacted too.
  const login = password ? `${encodeURIComponent(username)}:${REDACTED_VALUE}` : REDACTED_VALUE;
  return url.replace("://", () => `://${login}@`);
}

export function redactUrl(text: string): string {
  const { url, username, password } = parseEndpointUrl(text);
  return redactUserInfo(url, username, password);
}

/** Validates the URL `text`, and moves its user name and password into the encrypted `login`. */
export async function encryptUrlCredentials(
  { destination, secretCipher }: Context,
  text: string,
  previous?: Settings,
): Promise<UrlFields> {
  const { url, username, password } = parseEndpointUrl(text);
  if (url !== previous?.url) await destination.validateSettings({ url });
  const shownUrl = redactUserInfo(url, username, password);
  if (shownUrl === url) return { url, shownUrl, login: null };
  if ((password || username) !== REDACTED_VALUE)
    return { url, shownUrl, login: await secretCipher.encrypt(`${username}:${password}`) };
  const [previousOrigin, nextOrigin] = [previous?.shownUrl, shownUrl].map((shown) => shown?.split("/", 3).join("/"));
  if (previous && previousOrigin === nextOrigin) return { url, shownUrl, login: previous.credentials.login };
  throw createFieldError("INVALID_INPUT", {
    path: "url",
    reason: "redacted_value",
    message:
      "url has the redacted value ******** as its password, but no password is stored for this host and user. Pass the password again.",
  });
}

export async function encryptHeaders(
  { secretCipher }: Context,
  headers: Readonly<Record<string, string>>,
  previous: Credentials["headers"],
): Promise<Credentials["headers"]> {
  const entries = Object.entries(headers).map(async ([name, value]) => {
    if (value !== REDACTED_VALUE) return [name, await secretCipher.encrypt(value)];
    if (Object.hasOwn(previous, name)) return [name, previous[name]];
    throw createFieldError("INVALID_INPUT", {
      path: `headers.${name}`,
      reason: "redacted_value",
      message: `headers.${name} is the redacted value ********, but has no stored value. Pass the real value.`,
    });
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** Returns a copy of the credentials with `transform`, which decrypts or re-encrypts, applied to each value. */
export async function mapCredentials(
  { secrets, login, headers, clientCertificate, clientSecret, destination }: Credentials,
  transform: (value: string) => Promise<string>,
): Promise<Credentials> {
  const changed: Credentials = {
    secrets: [],
    login: login && (await transform(login)),
    headers: {},
    clientCertificate: clientCertificate && (await transform(clientCertificate)),
  };
  for (const { sealed, until } of secrets) changed.secrets.push({ sealed: await transform(sealed), until });
  for (const [name, value] of Object.entries(headers)) changed.headers[name] = await transform(value);
  if (clientSecret !== undefined) changed.clientSecret = await transform(clientSecret);
  if (destination) {
    changed.destination = {};
    for (const [name, value] of Object.entries(destination)) changed.destination[name] = await transform(value);
  }
  return changed;
}
