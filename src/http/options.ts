import type { Duration } from "../api/common.ts";
import type { PortalOptions } from "./portal/index.ts";
import type { EndpointField } from "./wire-types.ts";

export type Principal = ({ role: "operator" } | { role: "tenant"; tenantId: string }) & {
  readOnly?: boolean;
  /** The signed-in user, for the audit log. Default: the role. */
  actor?: string;
};

/** `native` is the framework's own request under Express, Fastify and NestJS, where sessions usually live. */
export type Authorize = (request: Request, native: unknown) => MaybePrincipal | Promise<MaybePrincipal>;

type MaybePrincipal = Principal | null | undefined | false;

export type TokenInput = ({ tenantId: string } | { operator: true }) & {
  /** The person who gets the token, for the audit log and `revokeTokens`. Default: "tenant" or "operator". */
  actor?: string;
  readOnly?: boolean;
  /** Default 1h, at most 7d. */
  expiresIn?: Duration;
};

export interface EventTypeOptions {
  description?: string;
  /** JSON Schema of `data`. Overrides the one derived from the registered schema. */
  schema?: Record<string, unknown>;
  /** An example of `data`. A test event of this type sends it. */
  example?: unknown;
}

/** Calls per minute, per tenant, in each process. */
export interface RateLimits {
  /** Every call. Default 1,200. */
  requests?: number;
  /** Test sends and verifications. Default 30. */
  tests?: number;
  /** Replays, single retries, and dry runs of a recovery. Default 120. */
  replays?: number;
  /** Recoveries and bulk retries. Default 20. */
  recoveries?: number;
}

export interface TenantOptions {
  /** The endpoint fields that tenants may set. Default: url, description, types, channels, match, headers, secret. */
  fields?: readonly Exclude<EndpointField, "filter" | "transform">[];
  /** The registered filters that tenants may name. Default: none. */
  filters?: readonly string[];
  transforms?: readonly string[];
  /** The maximum number of endpoints that a tenant can create. Default 100. */
  maxEndpoints?: number;
  /** Requests of one tenant that each process handles concurrently. Further ones wait. Default 8, at most 32. */
  maxConcurrentRequests?: number;
  rateLimits?: RateLimits;
}

/** At least one of `operatorKey`, `tokenSecret` and `authorize` is needed. */
export interface HandlerOptions {
  /** A bearer key with every permission. Every key of a list is accepted, which allows rotation without downtime. */
  operatorKey?: string | readonly string[];
  /** Signs tokens. The first secret of a list signs, and all verify. Default: `operatorKey`. */
  tokenSecret?: string | readonly string[];
  /** The app's own login, for requests that carry no Hooklane key or token. */
  authorize?: Authorize;
  /** Other origins whose pages may call the API with the app's own login. */
  trustedOrigins?: readonly string[];
  /** A bearer key that grants access to `/metrics` only. */
  metricsKey?: string | readonly string[];
  /** The handler's mount path. `app.use` and the Fastify plugin detect it for each request. */
  basePath?: string;
  /** The handler's external URL, for portal links. */
  publicUrl?: string;
  /** Extends the catalogue derived from the `events` option. `false` omits a type. */
  eventTypes?: Readonly<Record<string, EventTypeOptions | false>>;
  tenants?: TenantOptions;
  /** Also serves the API of Svix, under `/api/v1`. Default false. */
  svixApi?: boolean;
  /** `false` serves only the API. */
  portal?: PortalOptions | false;
}
