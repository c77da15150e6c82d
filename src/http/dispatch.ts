import * as z from "zod/mini";
import { HooklaneError } from "../api/errors.ts";
import { createOperatorActor, hasScope } from "../domain/actor.ts";
import { bindActor } from "../runtime/context.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { ApiResponse } from "./api-response.ts";
import type { Caller } from "./authenticate.ts";
import { assertRouteAccess } from "./authorize.ts";
import { parseExactJson, readBody, SMALL_BODY_BYTES } from "./body.ts";
import { ConcurrencyLimiter, DEFAULT_CONCURRENCY_LIMITS, type ReleaseSlot } from "./concurrency-limiter.ts";
import type { RequestTransport } from "./mounts.ts";
import { deleteNullFields, isObject } from "./null-fields.ts";
import { createProblemResponse, logServerError, toProblem } from "./problem.ts";
import { parseQuery } from "./query.ts";
import { createRateLimiter } from "./rate-limits.ts";
import type { Route, Service } from "./route.ts";
import { resolveBoundTenant } from "./tenant-header.ts";
import type { Problem } from "./wire-types.ts";

const emptyObjectSchema = z.strictObject({});

/** The caller of public routes, which ignore it. The library rejects an empty tenant id, so it grants no access. */
const ANONYMOUS: Caller = {
  tenantId: "",
  readOnly: true,
  expiresAt: null,
  actor: createOperatorActor("login", "anonymous"),
};

/** A native route, or one of the Svix API, which has its own input and error formats. */
export interface DispatchedRoute extends Omit<Route, "method" | "summary"> {
  method: string;
  readInput?(request: Request, transport: RequestTransport, maxEventBytes: number): Promise<unknown>;
  createErrorResponse?(problem: Problem, error: unknown): ApiResponse;
}

export type Dispatch = (
  route: DispatchedRoute,
  request: Request,
  id: string,
  transport: RequestTransport,
) => Promise<ApiResponse>;

/** Runs each request through authentication, authorization, limits, input validation, the route and redaction. */
export function createDispatch(service: Service): Dispatch {
  const { settings, authenticate } = service;
  const servicesByCaller = new WeakMap<Caller, Service>();
  const bindService = ({ actor }: Caller): Service => ({ ...service, hooks: bindActor(service.hooks, actor) });
  const consumeRateLimit = createRateLimiter(settings.tenants.rateLimits);
  const limiter = new ConcurrencyLimiter({
    ...DEFAULT_CONCURRENCY_LIMITS,
    perTenant: settings.tenants.maxConcurrentRequests,
  });

  return async (route, request, id, transport) => {
    let caller = ANONYMOUS;
    /** Only for the log. It is known even if the revocation check fails and `caller` stays anonymous. */
    let tokenTenantId: string | null = null;
    let releaseSlot: ReleaseSlot | undefined;
    const reportError = (error: unknown): Problem => {
      const problem = toProblem(error, caller.tenantId === null);
      const { status, code } = problem;
      const fields = { operation: route.name, status, code, tenantId: caller.tenantId || tokenTenantId || undefined };
      if (status >= 500) logServerError(service.logger, request, fields, error);
      return problem;
    };

    async function runRoute(): Promise<ApiResponse> {
      let input: unknown;
      if (route.access !== "public") {
        caller = await authenticate(request, transport.native, route.access === "scraper", (tenantId) => {
          tokenTenantId = tenantId;
        });
        // A tenant's API key publishes for the operator's backend, so the limits on customers do not apply to that.
        const isPublisher = route.allowsTenantKey && caller.actor.scopes && hasScope(caller.actor, "publish");
        const limitedTenant = isPublisher ? null : caller.tenantId;
        if (limitedTenant) consumeRateLimit(limitedTenant, "requests");
        assertRouteAccess(route, caller);
        // Acquired before the body is read, so that a waiting request buffers nothing.
        if (limitedTenant) releaseSlot = await limiter.acquire(limitedTenant);
        input = await readInput(route, request, transport, limitedTenant === null ? service.maxEventBytes : 0);
        assertOwnTenant(input, caller);
        const rateLimit = typeof route.rateLimit === "function" ? route.rateLimit(input as never) : route.rateLimit;
        if (caller.tenantId && rateLimit) consumeRateLimit(caller.tenantId, rateLimit);
      }
      const boundTenant = resolveBoundTenant(route, request, caller);
      const callerService = servicesByCaller.getOrInsertComputed(caller, bindService);
      const { hooks } = callerService;
      const api = boundTenant === null ? hooks : hooks.tenant(boundTenant);
      const { mountPath } = transport;
      const context = {
        service: callerService,
        caller,
        api,
        id,
        input: input as never,
        request,
        mountPath,
        reportError,
      };
      const result = await route.handle(context);
      if (result instanceof ApiResponse) return result;
      const visibleResult = caller.tenantId && route.forTenant ? route.forTenant(result, settings.tenants) : result;
      return ApiResponse.json(route.status ?? 200, visibleResult);
    }

    const { createErrorResponse = createProblemResponse } = route;
    const response = await runRoute().catch((error) => createErrorResponse(reportError(error), error));
    // Hono discards the body of a HEAD response without reading or cancelling it.
    if (request.method === "HEAD") releaseSlot?.();
    else if (releaseSlot) response.onSent(releaseSlot);
    return response;
  };
}

async function readInput(
  route: DispatchedRoute,
  request: Request,
  transport: RequestTransport,
  maxEventBytes: number,
): Promise<unknown> {
  if (route.readInput) return route.readInput(request, transport, maxEventBytes);
  const query = parseQuery(request.url);
  // A write accepts no query parameters: ignoring "?dryRun=true" would perform the write.
  parseOrThrow((route.method === "GET" && route.input) || emptyObjectSchema, query, "INVALID_INPUT", "query");
  if (route.method === "GET") return query;
  const text = await readBody(request, transport.incoming, SMALL_BODY_BYTES + (route.parseEvents ? maxEventBytes : 0));
  if (route.parseEvents) return route.parseEvents(text);
  const body = parseExactJson(text);
  if (route.input && !route.rejectsNullFields) deleteNullFields(route.input, body);
  parseOrThrow(route.input ?? emptyObjectSchema, body, "INVALID_INPUT", "body");
  return body;
}

function assertOwnTenant(input: unknown, { tenantId }: Caller): void {
  if (tenantId !== null && isObject(input) && "tenantId" in input && input.tenantId !== tenantId) {
    throw new HooklaneError("FORBIDDEN", "tenantId must be the caller's own tenant. Omit it.");
  }
}
