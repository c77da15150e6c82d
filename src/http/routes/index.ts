import type { Route } from "../route.ts";
import { accessRoutes } from "./access.ts";
import { apiKeyRoutes } from "./api-keys.ts";
import { auditRoutes } from "./audit.ts";
import { deliveryRoutes } from "./deliveries.ts";
import { endpointActionRoutes } from "./endpoint-actions.ts";
import { endpointRoutes } from "./endpoints.ts";
import { eventTypeRoutes } from "./event-types.ts";
import { eventRoutes } from "./events.ts";
import { operationRoutes } from "./operations.ts";
import { publishRoutes } from "./publish.ts";
import { tenantRoutes } from "./tenants.ts";

export const ROUTES_BY_TAG: Readonly<Record<string, readonly Route[]>> = {
  Publishing: publishRoutes,
  Events: eventRoutes,
  Deliveries: deliveryRoutes,
  Endpoints: [...endpointRoutes, ...endpointActionRoutes],
  Tenants: tenantRoutes,
  "Event types": eventTypeRoutes,
  Access: [...accessRoutes, ...apiKeyRoutes, ...auditRoutes],
  Operations: operationRoutes,
};

export const ROUTES: readonly Route[] = Object.values(ROUTES_BY_TAG).flat();
