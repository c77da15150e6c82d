import { recordAudit } from "../access/audit.ts";
import type { Context } from "../runtime/context.ts";
import { findEndpoint, requireFound } from "./records.ts";

/**
 * Decrypts those of the custom headers `names` that the endpoint has, and writes the same audit entry as
 * `revealSecret`.
 */
export async function revealHeaders(
  context: Context,
  id: string,
  names: readonly string[],
): Promise<Record<string, string>> {
  if (names.length === 0) return {};
  const { tenant, settings } = requireFound(await findEndpoint(context.db, undefined, id), id);
  const selected = Object.entries(settings.credentials.headers).filter(([name]) => names.includes(name));
  const entries = await Promise.all(
    selected.map(async ([name, value]) => [name, await context.secretCipher.decrypt(value)]),
  );
  await recordAudit(context, {
    action: "endpoint.secret_revealed",
    tenant,
    targetId: id,
    details: { fields: ["headers"] },
  });
  return Object.fromEntries(entries);
}
