export { createHandler, type Handler } from "./handler.ts";
export type { FastifyPlugin, NodeListener } from "./mounts.ts";
export type {
  Authorize,
  EventTypeOptions,
  HandlerOptions,
  Principal,
  RateLimits,
  TenantOptions,
  TokenInput,
} from "./options.ts";
export type { PortalOptions } from "./portal/index.ts";
export type {
  AccessToken,
  Branding,
  EndpointField,
  EventType,
  Problem,
  RecoverLine,
  Session,
  Wire,
} from "./wire-types.ts";
