import { randomUUIDv7, scrypt } from "node:crypto";
import { promisify } from "node:util";
import { sign, verify } from "hono/jwt";
import { JwtTokenExpired } from "hono/utils/jwt/types";
import * as z from "zod/mini";
import { revokeTokens, storeToken } from "../access/tokens.ts";
import type { RevokeTokensResult, TokenSelector } from "../api/access.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Context } from "../runtime/context.ts";
import { duration, nameSchema, trimmedNameSchema } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { Caller } from "./authenticate.ts";
import type { TokenInput } from "./options.ts";
import type { AccessToken } from "./wire-types.ts";

/** Distinguishes Hooklane's tokens from the app's own bearer tokens, which are passed to `authorize`. */
export const TOKEN_PREFIX = "hlt_";

const HOUR_MS = 3_600_000;

const grantFields = {
  actor: z.optional(trimmedNameSchema),
  readOnly: z._default(z.boolean(), false),
  expiresIn: z._default(duration(1_000, 7 * 24 * HOUR_MS), HOUR_MS),
};

export const tenantTokenInput = z.strictObject({ tenantId: nameSchema, ...grantFields });

const operatorTokenInput = z.strictObject({ operator: z.literal(true), ...grantFields });

type Claims = { jti: string; actor: string; tenantId: string | null; readOnly: boolean; exp: number };

export interface Tokens {
  /** `mountUrl` is the link's prefix. The token expires no later than the credential of `caller`. */
  create(input: TokenInput, mountUrl: string, caller?: Caller): Promise<AccessToken>;
  revoke(selector: TokenSelector, caller?: Caller): Promise<RevokeTokensResult>;
  /** Calls `onVerified` once the signature is valid, before the revocation check, which needs the database. */
  read(token: string, onVerified?: (tenantId: string | null) => void): Promise<Caller>;
}

/** Uses scrypt because every tenant has a signature against which guesses of `secret` could be tested offline. */
async function deriveSigningKey(secret: string): Promise<string> {
  const key = await promisify<string, string, number, Buffer>(scrypt)(secret, "hooklane tokens", 32);
  return key.toString("hex");
}

function getRole(tenantId: string | null): "operator" | "tenant" {
  return tenantId === null ? "operator" : "tenant";
}

function createTokenError(cause: string): HooklaneError {
  return new HooklaneError("UNAUTHENTICATED", `The token ${cause}. Request a new link.`);
}

/** The first of `secrets` signs, and each of them verifies. */
export function createTokens(context: Context, secrets: readonly string[] = []): Tokens {
  const signingKeys = new Map<string, Promise<string>>();
  const getSigningKey = (secret: string): Promise<string> => signingKeys.getOrInsertComputed(secret, deriveSigningKey);
  const getCallerContext = (caller?: Caller): Context => (caller ? { ...context, actor: caller.actor } : context);

  async function verifyClaims(token: string): Promise<Claims> {
    let isExpired = false;
    for (const secret of secrets) {
      try {
        return (await verify(token.slice(TOKEN_PREFIX.length), await getSigningKey(secret), "HS256")) as Claims;
      } catch (error) {
        // `error` is not kept as the cause, because its message quotes the token.
        isExpired ||= error instanceof JwtTokenExpired;
      }
    }
    throw createTokenError(isExpired ? "has expired" : "is not valid");
  }

  return {
    async create(input, mountUrl, caller) {
      const schema = "operator" in Object(input) ? operatorTokenInput : tenantTokenInput;
      const grant = parseOrThrow<z.output<typeof schema>>(schema, input, "INVALID_INPUT", "token request");
      const [secret] = secrets;
      if (!secret) {
        throw new HooklaneError("INVALID_OPTION", "Tokens require the handler option tokenSecret or operatorKey.");
      }
      const exp = Math.ceil(Math.min(Date.now() + grant.expiresIn, caller?.expiresAt?.getTime() ?? Infinity) / 1_000);
      const tenantId = "tenantId" in grant ? grant.tenantId : null;
      const { readOnly, actor = getRole(tenantId) } = grant;
      const id = randomUUIDv7();
      await storeToken(
        getCallerContext(caller),
        { id, tenant: tenantId ?? "", actor, expiresAt: exp * 1_000 },
        readOnly,
      );
      const claims: Claims = { jti: id, actor, tenantId, readOnly, exp };
      const token = TOKEN_PREFIX + (await sign(claims, await getSigningKey(secret), "HS256"));
      return { id, token, url: `${mountUrl}/portal#token=${token}`, expiresAt: new Date(exp * 1_000) };
    },

    revoke: (selector, caller) => revokeTokens(getCallerContext(caller), selector),

    async read(token, onVerified) {
      const { jti: id, actor: name, tenantId, readOnly, exp } = await verifyClaims(token);
      onVerified?.(tenantId);
      // A token without an id could not be revoked.
      if (!id) throw createTokenError("is not valid");
      if (!(await context.credentials.hasToken(id))) throw createTokenError("has been revoked");
      const actor = { name, via: "token", role: getRole(tenantId), credentialId: id } as const;
      return { tenantId, readOnly, expiresAt: new Date(exp * 1_000), actor };
    },
  };
}
