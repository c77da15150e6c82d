import type { Mutex } from "async-mutex";
import type * as z from "zod/mini";
import type { ApiKeyScope } from "../api/access.ts";
import { createNotFoundError } from "../api/errors.ts";
import type { Health, Hooklane, TenantApi } from "../api/hooklane.ts";
import type { Logger } from "../api/options.ts";
import type { Metrics } from "../telemetry/metrics.ts";
import type { ApiResponse } from "./api-response.ts";
import type { Authenticate, Caller } from "./authenticate.ts";
import type { RateLimitName } from "./rate-limits.ts";
import type { Settings, TenantSettings } from "./settings.ts";
import type { Tokens } from "./tokens.ts";
import type { EventType, Problem, Session, Wire } from "./wire-types.ts";

/** The dependencies that all routes of one handler share. */
export interface Service {
  /** In a `RouteContext`, it is bound to the caller's actor. */
  hooks: Hooklane;
  authenticate: Authenticate;
  settings: Settings;
  tokens: Tokens;
  metrics: Metrics;
  logger: Logger;
  /** The registered filters, transforms and destinations. */
  registered: Pick<Session, "filters" | "transforms" | "destinations">;
  maxEventBytes: number;
  /** By tenant id. An entry exists while the tenant is creating an endpoint. */
  creationMutexes: Map<string, Mutex>;
  getCachedHealth(): Promise<Health>;
  /** The event types in code and in the database. */
  readCatalogue(): Promise<EventType[]>;
  getOpenApiDocument(): Promise<object>;
}

export interface RouteContext<Input> {
  service: Service;
  caller: Caller;
  /** Bound to the caller's tenant, so other tenants' ids are not found. */
  api: TenantApi;
  /** The path's `:id`. */
  id: string;
  /** The query of a GET, otherwise the body. It is validated but not transformed. */
  input: Input;
  request: Request;
  /** The handler's mount path for this request. */
  mountPath: string;
  /** Converts `error` to the problem that this caller may see, and logs it if the status is 5xx. */
  reportError(error: unknown): Problem;
}

export interface Route<Input = never, Result = unknown> {
  /** The OpenAPI `operationId`, and the label in metrics and logs. */
  name: string;
  summary: string;
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  /** `tenant` also allows the operator. `scraper` allows the operator and the metrics key. */
  access: "public" | "tenant" | "operator" | "scraper";
  /** The scope that an API key needs. `getRequiredScope` has the default. */
  scope?: ApiKeyScope;
  /** Allows this operator route to an API key that is bound to a tenant. */
  allowsTenantKey?: true;
  /** Allows this write to read-only callers. */
  allowsReadOnly?: true;
  /** Forbids this GET to read-only callers, like every other method. */
  revealsSecret?: true;
  rateLimit?: RateLimitName | ((input: NoInfer<Input>) => RateLimitName);
  input?: z.ZodMiniObject;
  /** Parses a body of events. Its size limit includes `limits.bodyBytes`, and the library validates it. */
  parseEvents?(text: string): unknown;
  /** Rejects `null` for an optional field instead of omitting the field, where omitting it would destroy more data. */
  rejectsNullFields?: true;
  /** The request headers that the route reads, with their descriptions for the OpenAPI document. */
  requestHeaders?: Readonly<Record<string, string>>;
  /** Default 200. */
  status?: number;
  output?: z.ZodMiniType<Wire<NoInfer<Result>>>;
  /** Other media types of a successful response. */
  alternateOutputs?: Record<string, z.ZodMiniType>;
  handle(context: RouteContext<Input>): Promise<Result | ApiResponse> | Result | ApiResponse;
  /** Redacts the fields that a tenant must not see. */
  forTenant?(result: NoInfer<Result>, tenants: TenantSettings): NoInfer<Result>;
}

/** Type-checks a route's `handle`, `output` and `forTenant` against each other. */
export function defineRoute<Input, Result>(definition: Route<Input, Result>): Route {
  return definition as Route;
}

export function requireFound<Value>(value: Value | null | false, resourceName: string, id: string): Value {
  if (value === null || value === false) throw createNotFoundError(resourceName, id);
  return value;
}
