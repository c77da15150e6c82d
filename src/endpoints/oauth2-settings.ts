import * as z from "zod/mini";
import { createFieldError, UrlValidationError } from "../api/errors.ts";
import { parseEndpointUrl } from "../destinations/http/url.ts";
import { REDACTED_VALUE } from "../domain/redacted-value.ts";
import type { Settings } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";

const MAX_SCOPES = 50;

function createTextSchema(maxChars: number): z.ZodMiniString<string> {
  return z.string().check(
    z.trim(),
    z.minLength(1, "must not be empty"),
    z.maxLength(maxChars),
    z.refine((text) => !/[\p{Cc}\p{Cs}\u200b]/u.test(text), "must not contain a line break or an invisible character"),
  );
}

/** Providers show scopes separated by spaces, so an element may list several. */
const scopes = z.array(z.string().check(z.maxLength(1_024)), 'must be a list, such as ["webhooks.write"]').check(
  z.maxLength(MAX_SCOPES),
  z.overwrite((list) =>
    Array.isArray(list) ? [...new Set(list.flatMap((text) => String(text).match(/\S+/g) ?? []))] : list,
  ),
  z.refine(
    (list) => list.every((scope) => /^[!#-[\]-~]+$/.test(scope)),
    "must be printable ASCII without quotes or backslashes",
  ),
);

export const oauth2Input = z.strictObject({
  tokenUrl: z.string(),
  clientId: createTextSchema(1_024),
  clientSecret: createTextSchema(4_096),
  scopes: z._default(scopes, []),
  audience: z.nullish(createTextSchema(1_024)),
  authMethod: z._default(z.enum(["client_secret_basic", "client_secret_post"]), "client_secret_basic"),
});

async function validateTokenUrl({ destination }: Context, text: string, previousUrl?: string): Promise<string> {
  const path = "oauth2.tokenUrl";
  try {
    const { url, username, password } = parseEndpointUrl(text);
    if (username || password) {
      const message = `${path} must not contain a user or password. Use clientId and clientSecret.`;
      throw createFieldError("INVALID_INPUT", { path, reason: "invalid_value", message });
    }
    if (url !== previousUrl) await destination.validateSettings({ url });
    return url;
  } catch (error) {
    if (!(error instanceof UrlValidationError)) throw error;
    throw new UrlValidationError(error.message.replace("The URL", path), { ...error, path });
  }
}

/** A redacted `clientSecret` keeps the stored one only for the same server and client, so it cannot be sent elsewhere. */
export async function applyOAuth2Change(
  context: Context,
  settings: Settings,
  input: z.output<typeof oauth2Input> | null,
): Promise<Settings> {
  const { oauth2: previous, credentials } = settings;
  if (input === null) return { ...settings, oauth2: null, credentials: { ...credentials, clientSecret: undefined } };
  const { clientId, scopes, audience = null, authMethod } = input;
  const tokenUrl = await validateTokenUrl(context, input.tokenUrl, previous?.tokenUrl);
  const isRedacted = input.clientSecret === REDACTED_VALUE;
  const isSameClient =
    previous?.clientId === clientId && new URL(previous.tokenUrl).origin === new URL(tokenUrl).origin;
  if (isRedacted && !isSameClient) {
    throw createFieldError("INVALID_INPUT", {
      path: "oauth2.clientSecret",
      reason: "redacted_value",
      message:
        "oauth2.clientSecret is the redacted value ********, but no secret is stored for this token server and clientId. Pass the secret again.",
    });
  }
  const clientSecret = isRedacted ? credentials.clientSecret : await context.secretCipher.encrypt(input.clientSecret);
  const oauth2 = { tokenUrl, clientId, scopes, audience, authMethod };
  const isChanged =
    previous && (!isRedacted || JSON.stringify({ ...previous, ...oauth2 }) !== JSON.stringify(previous));
  const restarts = settings.restarts + (isChanged ? 1 : 0);
  return { ...settings, oauth2, restarts, credentials: { ...credentials, clientSecret } };
}

export function assertNoOAuth2Conflict({ oauth2, credentials: { login, headers } }: Settings): void {
  if (!oauth2 || (login === null && !Object.hasOwn(headers, "authorization"))) return;
  const other = login === null ? "the custom header authorization" : "a user and password in url";
  const message = `oauth2 cannot be combined with ${other}: both set the Authorization header. Remove one of them.`;
  throw createFieldError("INVALID_INPUT", { path: "oauth2", reason: "not_allowed", message });
}
