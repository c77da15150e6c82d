import { Hono } from "hono";
import { getContext } from "../../runtime/context.ts";
import { ApiResponse } from "../api-response.ts";
import { readBody, SMALL_BODY_BYTES } from "../body.ts";
import type { Dispatch, DispatchedRoute } from "../dispatch.ts";
import { parseJson } from "../event-json.ts";
import { readIdempotencyKey } from "../idempotency-key.ts";
import type { RequestTransport } from "../mounts.ts";
import type { RouteContext, Service } from "../route.ts";
import { createErrorResponse, createSvixError } from "./errors.ts";
import { emptySchema, parseBody, parseQueryString } from "./input.ts";
import { ApplicationResolver, requireApplication } from "./resolve.ts";
import type { PathParameters, SvixContext, SvixInput, SvixRoute } from "./route.ts";
import { SVIX_ROUTES } from "./routes/index.ts";
import { runIdempotently } from "./stored-responses.ts";

/** `path` is the request's path within the handler's mount. */
export type SvixFetch = (
  request: Request,
  env: { path: string; transport: RequestTransport },
) => Response | Promise<Response>;

type Input = SvixInput<never, never>;

function createInputReader(route: SvixRoute): DispatchedRoute["readInput"] {
  const hasBody = route.method !== "GET" && route.method !== "DELETE";
  return async (request, { incoming }, maxEventBytes) => {
    const maxBytes = SMALL_BODY_BYTES + (route.containsPayload ? maxEventBytes : 0);
    const query = parseQueryString<unknown>(route.query ?? emptySchema, request.url);
    const bodyText = hasBody ? await readBody(request, incoming, maxBytes) : "{}";
    return { query, body: parseBody<unknown>(route.body ?? emptySchema, parseJson(bodyText)), bodyText };
  };
}

async function runRoute(route: SvixRoute, context: SvixContext<never, never>): Promise<ApiResponse> {
  const result = await route.handle(context);
  if (result instanceof ApiResponse) return result;
  return result === undefined ? new ApiResponse(204, null) : ApiResponse.json(route.status ?? 200, result);
}

/** As in Svix, the scope of an `Idempotency-Key` is one credential and one URL. */
function runPost(route: SvixRoute, context: SvixContext<never, never>): Promise<ApiResponse> {
  const { request, caller, params, query, service } = context;
  const key = readIdempotencyKey(request);
  if (key === undefined) return runRoute(route, context);
  const credential = request.headers.get("authorization") ?? request.headers.get("cookie");
  const identity = [credential, caller.tenantId, caller.actor.name, key, route.name, params, query];
  return runIdempotently(getContext(service.hooks).db, {
    identity,
    run: () => runRoute(route, context),
    async findTenantId({ body }) {
      if (route.path === "/app") return JSON.parse(body as string).id;
      return route.path.includes(":app") ? (await requireApplication(context)).id : null;
    },
  });
}

/** Serves `/api/v1`. Authentication, scopes, limits and metrics are those of the native routes. */
export function createSvixApp(service: Service, dispatch: Dispatch): SvixFetch {
  const applications = new ApplicationResolver(service.hooks);
  const app = new Hono<{ Bindings: Parameters<SvixFetch>[1] }>({
    getPath: (_request, options) => options?.env?.path ?? "",
  });

  for (const route of SVIX_ROUTES) {
    const { query: _query, body: _body, handle: _handle, ...fields } = route;
    const name = `svix.${route.name}`;
    const run = route.method === "POST" && !route.skipsResponseStore ? runPost : runRoute;
    const readInput = createInputReader(route);
    app.on(route.method, `/api/v1${route.path}`, async (c) => {
      const startedAt = performance.now();
      const params = c.req.param() as PathParameters;
      const handle = (context: RouteContext<Input>): Promise<ApiResponse> =>
        run(route, { ...context, ...context.input, params, applications });
      const nativeRoute = { ...fields, name, readInput, createErrorResponse, handle };
      const response = await dispatch(nativeRoute, c.req.raw, "", c.env.transport);
      service.metrics.countRequest(name, response.status, performance.now() - startedAt);
      return response.send(c.env.transport.outgoing);
    });
  }

  app.notFound(({ req }) => {
    const detail = `Hooklane does not implement ${req.method} on this path. docs/svix-api.md lists the supported operations.`;
    return createSvixError(501, "not_implemented", detail).send();
  });
  return app.fetch;
}
