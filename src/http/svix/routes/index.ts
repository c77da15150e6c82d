import type { SvixRoute } from "../route.ts";
import { accessRoutes } from "./access.ts";
import { applicationRoutes } from "./applications.ts";
import { attemptRoutes } from "./attempts.ts";
import { endpointActionRoutes } from "./endpoint-actions.ts";
import { endpointRoutes } from "./endpoints.ts";
import { eventTypeRoutes } from "./event-types.ts";
import { messageRoutes } from "./messages.ts";

export const SVIX_ROUTES: readonly SvixRoute[] = [
  ...messageRoutes,
  ...attemptRoutes,
  ...applicationRoutes,
  ...endpointRoutes,
  ...endpointActionRoutes,
  ...eventTypeRoutes,
  ...accessRoutes,
];
