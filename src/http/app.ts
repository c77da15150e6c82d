import { Hono } from "hono";
import { getPathNoStrict } from "hono/utils/url";
import { createDispatch } from "./dispatch.ts";
import type { RequestTransport } from "./mounts.ts";
import { createPortalRoutes } from "./portal/index.ts";
import { createProblem, createProblemResponse } from "./problem.ts";
import type { Route, Service } from "./route.ts";
import type { SvixFetch } from "./svix/app.ts";

type App = Hono<{ Bindings: RequestTransport }>;

export function createApp(service: Service, routes: readonly Route[]): App {
  const dispatch = createDispatch(service);
  const app: App = new Hono({
    getPath: (request, options) => getPathWithinMount(options?.env?.basePath ?? "", request),
  });

  for (const route of routes) {
    app.on(route.method, route.path, async (c) => {
      const startedAt = performance.now();
      const response = await dispatch(route, c.req.raw, c.req.param("id") ?? "", c.env);
      service.metrics.countRequest(route.name, response.status, performance.now() - startedAt);
      return response.send(c.env.outgoing);
    });
  }

  if (service.settings.svixApi) {
    let svixApp: Promise<SvixFetch> | undefined;
    app.all("/api/v1/*", async ({ req, env }) => {
      svixApp ??= import("./svix/app.ts").then(({ createSvixApp }) => createSvixApp(service, dispatch));
      return (await svixApp)(req.raw, { path: req.path, transport: env });
    });
  }

  const { portal, publicUrl } = service.settings;
  if (portal) {
    app.route("/portal", createPortalRoutes(portal));
    app.get("/", (c) => c.redirect(`${publicUrl ?? (c.env.mountPath || ".")}/portal`));
  }

  const methods = [...new Set(routes.map(({ method }) => method))];
  return app.notFound(({ req }) => {
    const allowed = methods.filter((method) => app.router.match(method, req.path)[0].length > 0);
    if (allowed.length === 0 || allowed.some((method) => method === req.method)) {
      const hint = req.path.startsWith("/api/v1/")
        ? "The Svix API needs the option svixApi (--svix-api on the command line)."
        : "The API is under /v1. If the handler is mounted under a path, set basePath to it.";
      return createProblemResponse(createProblem("NOT_FOUND", `There is no such route. ${hint}`)).send();
    }
    const response = createProblemResponse(
      createProblem("METHOD_NOT_ALLOWED", `This route accepts ${allowed.join(" or ")}.`),
    );
    response.headers.allow = allowed.join(", ");
    return response.send();
  });
}

function getPathWithinMount(basePath: string, request: Request): string {
  const path = getPathNoStrict(request);
  return `${path}/`.startsWith(`${basePath}/`) ? path.slice(basePath.length) || "/" : path;
}
