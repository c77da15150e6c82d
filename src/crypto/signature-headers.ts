import * as z from "zod/mini";

const MAX_HEADER_PREFIXES = 4;

export type SignatureHeaderNames = readonly [id: string, timestamp: string, signature: string];

export function getSignatureHeaderNames(prefix: string): SignatureHeaderNames {
  return [`${prefix}-id`, `${prefix}-timestamp`, `${prefix}-signature`];
}

/** Returns the first prefix for which `headers`, with lower-case names, has all three headers. Default `webhook`. */
export function detectHeaderPrefix(headers: Readonly<Record<string, unknown>>): string {
  const prefixes = Object.keys(headers).flatMap((name) => /^(.+)-signature$/.exec(name)?.[1] ?? []);
  const isComplete = (prefix: string): boolean => getSignatureHeaderNames(prefix).every((name) => name in headers);
  return ["webhook", ...prefixes].find(isComplete) ?? "webhook";
}

const headerPrefix = z.string().check(
  z.overwrite((text) => text.trim().toLowerCase().replace(/-$/, "")),
  z.regex(/^[a-z](?:[a-z0-9-]{0,30}[a-z0-9])?$/, 'must be up to 32 letters, digits and hyphens, such as "svix"'),
  z.refine((prefix) => !/^proxy(-|$)/.test(prefix), {
    error: "is reserved, because proxies remove such headers",
    params: { reason: "reserved" },
  }),
);

/** Outputs distinct lower-case prefixes without a trailing hyphen. */
export const headerPrefixList: z.ZodMiniType<string[]> = z
  .array(headerPrefix, 'must be a list, such as ["webhook", "svix"]')
  .check(
    z.minLength(1, "must not be empty"),
    z.maxLength(MAX_HEADER_PREFIXES),
    z.overwrite((prefixes) => (Array.isArray(prefixes) ? [...new Set(prefixes)] : prefixes)),
  );
