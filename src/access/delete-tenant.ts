import type { Context } from "../runtime/context.ts";
import { deleteTenantApiKeys, deleteTokens } from "../store/queries/credentials.ts";

/**
 * Deletes the tenant's API keys and tokens, and returns their count. Every process rejects them within one second.
 * Writes no audit entry.
 */
export async function deleteTenantCredentials({ credentials }: Context, tenant: string): Promise<number> {
  const keyCount = await credentials.revoke(deleteTenantApiKeys(tenant));
  return keyCount + (await credentials.revoke(deleteTokens({ tenant })));
}
