import type * as z from "zod/mini";
import type { ApiResponse } from "../api-response.ts";
import type { Route, RouteContext } from "../route.ts";
import type { ApplicationResolver } from "./resolve.ts";

export type PathParameters = Readonly<Record<"app" | "endpoint" | "message" | "attempt" | "eventType", string>>;

export interface SvixInput<Query, Body> {
  query: Query;
  body: Body;
  /** The body's source text, in which numbers have all their digits. */
  bodyText: string;
}

export interface SvixContext<Query = unknown, Body = unknown> extends RouteContext<unknown>, SvixInput<Query, Body> {
  /** Only the parameters that the route's path names are present. */
  params: PathParameters;
  applications: ApplicationResolver;
}

type AccessFields = Pick<Route, "access" | "scope" | "revealsSecret" | "allowsTenantKey" | "allowsReadOnly" | "status">;

export interface SvixRoute<Query = never, Body = never> extends AccessFields {
  /** The label in metrics and logs. */
  name: string;
  method: Route["method"] | "PUT";
  /** Relative to `/api/v1`. */
  path: string;
  rateLimit?: Extract<Route["rateLimit"], string>;
  query?: z.ZodMiniType<Query>;
  body?: z.ZodMiniType<Body>;
  /** Raises the body's size limit by `limits.bodyBytes`. */
  containsPayload?: true;
  /** The route applies `Idempotency-Key` itself, or has nothing to repeat, so its response is not stored. */
  skipsResponseStore?: true;
  /** `undefined` is a 204 response. */
  handle(context: SvixContext<Query, Body>): Promise<object | ApiResponse | undefined>;
}

export function defineSvixRoute<Query, Body>(definition: SvixRoute<Query, Body>): SvixRoute {
  return definition as unknown as SvixRoute;
}
