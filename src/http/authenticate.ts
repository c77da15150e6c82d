import * as z from "zod/mini";
import { API_KEY_PREFIX, verifyApiKey } from "../access/api-keys.ts";
import type { ApiKey } from "../api/access.ts";
import { describeIssues, HooklaneError } from "../api/errors.ts";
import { equalsInConstantTime } from "../crypto/constant-time.ts";
import { type Actor, createOperatorActor } from "../domain/actor.ts";
import type { Context } from "../runtime/context.ts";
import { nameSchema, trimmedNameSchema } from "../validation/fields.ts";
import { safeParse } from "../validation/parse.ts";
import type { Settings } from "./settings.ts";
import { TOKEN_PREFIX, type Tokens } from "./tokens.ts";

export interface Caller {
  /** `null` for the operator. */
  tenantId: string | null;
  readOnly: boolean;
  expiresAt: Date | null;
  actor: Actor;
}

/** With `acceptsMetricsKey`, the metrics key authenticates too. */
export type Authenticate = (
  request: Request,
  native: unknown,
  acceptsMetricsKey: boolean,
  onTokenVerified?: (tenantId: string | null) => void,
) => Promise<Caller>;

const OPERATOR: Caller = {
  tenantId: null,
  readOnly: false,
  expiresAt: null,
  actor: createOperatorActor("operator_key", "operator"),
};

const principalFields = { readOnly: z._default(z.boolean(), false), actor: z.optional(trimmedNameSchema) };

/** Strict, so that an invalid principal, such as an operator with a `tenantId`, grants no access. */
const principalSchema = z.discriminatedUnion("role", [
  z.strictObject({ role: z.literal("operator"), ...principalFields }),
  z.strictObject({ role: z.literal("tenant"), tenantId: nameSchema, ...principalFields }),
]);

export function createAuthenticate(context: Context, settings: Settings, tokens: Tokens): Authenticate {
  const callersByApiKey = new WeakMap<ApiKey, Caller>();
  const isOperatorKey = createKeyMatcher(settings.operatorKey);
  const isMetricsKey = createKeyMatcher(settings.metricsKey);
  const trustedOrigins = [...settings.trustedOrigins];
  if (settings.publicUrl) trustedOrigins.push(new URL(settings.publicUrl).origin);

  return async (request, native, acceptsMetricsKey, onTokenVerified) => {
    const bearer = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
    if (bearer) {
      if (isOperatorKey(bearer)) return OPERATOR;
      if (acceptsMetricsKey && isMetricsKey(bearer)) return { ...OPERATOR, readOnly: true };
      if (bearer.startsWith(TOKEN_PREFIX)) return tokens.read(bearer, onTokenVerified);
      if (bearer.startsWith(API_KEY_PREFIX)) {
        return callersByApiKey.getOrInsertComputed(await verifyApiKey(context, bearer), toApiKeyCaller);
      }
    }
    const principal = await settings.authorize?.(request, native);
    if (!principal) {
      const cause = bearer ? "The key or token is not valid." : "Sign in, or send a key or token.";
      throw new HooklaneError("UNAUTHENTICATED", `${cause} Use the header "Authorization: Bearer …".`);
    }
    if (isCrossOrigin(request, trustedOrigins)) {
      throw new HooklaneError("FORBIDDEN", "This request came from a page of an origin that is not in trustedOrigins.");
    }
    return toCaller(principal);
  };
}

function createKeyMatcher(keys: readonly string[] = []): (input: string) => boolean {
  const expectedKeys = keys.map((key) => Buffer.from(key));
  // Header values are Latin-1: one byte per character.
  return (input) => expectedKeys.some((expected) => equalsInConstantTime(Buffer.from(input, "latin1"), expected));
}

/**
 * CSRF check. Browsers attach cookies to cross-site requests, and mark them with headers that pages cannot forge:
 * `Sec-Fetch-Site` over HTTPS, and `Origin` on every write. A request with neither is a read or not from a browser.
 */
function isCrossOrigin(request: Request, trustedOrigins: readonly string[]): boolean {
  const origin = request.headers.get("origin");
  if (origin !== null && trustedOrigins.includes(origin)) return false;
  const site = request.headers.get("sec-fetch-site");
  if (site !== null) return site !== "same-origin" && site !== "none";
  if (origin === null) return false;
  return !URL.canParse(origin) || new URL(origin).host !== (request.headers.get("host") ?? new URL(request.url).host);
}

function toApiKeyCaller({ id, name, scopes, tenantId, expiresAt }: ApiKey): Caller {
  const role = tenantId === null ? "operator" : "tenant";
  return { tenantId, readOnly: false, expiresAt, actor: { name, via: "api_key", role, credentialId: id, scopes } };
}

function toCaller(principal: unknown): Caller {
  const result = safeParse(principalSchema, principal);
  if (result.issues) throw new TypeError(`authorize returned an invalid principal. ${describeIssues(result.issues)}`);
  const { value } = result;
  const actor: Actor = { name: value.actor ?? value.role, via: "login", role: value.role, credentialId: null };
  return {
    tenantId: value.role === "tenant" ? value.tenantId : null,
    readOnly: value.readOnly,
    expiresAt: null,
    actor,
  };
}
