import { isApplicationId } from "../domain/svix.ts";
import type { RouteContext } from "./route.ts";

/**
 * Whether a native route must default to Svix's request format. A link from `app-portal-access` opens the portal, which
 * calls the native routes, and the application's receivers expect the same requests whichever API was used.
 */
export function usesSvixFormat({ service }: RouteContext<unknown>, tenantId: string | null | undefined): boolean {
  return service.settings.svixApi && isApplicationId(tenantId);
}
