import * as z from "zod/mini";
import type { StatsQuery } from "../../api/endpoints.ts";
import type { EraseOptions } from "../../api/hooklane.ts";
import type { RetentionOptions } from "../../api/options.ts";
import { eraseOptions, purgePeriods, statsQuery } from "../../history/input.ts";
import { nameSchema } from "../../validation/fields.ts";
import { ApiResponse } from "../api-response.ts";
import { createProblem, createProblemResponse } from "../problem.ts";
import { defineRoute, type Route, type RouteContext } from "../route.ts";
import { boolean, integer, string } from "../schemas/common.ts";
import { stats } from "../schemas/endpoints.ts";
import { eraseResult, health, purgeResult } from "../schemas/service.ts";

const maintenanceRoute = { method: "POST", access: "operator" } as const;

const probeRoute = { method: "GET", access: "public", output: z.object({ ok: boolean }) } as const;

export const operationRoutes: Route[] = [
  defineRoute({
    name: "getStats",
    summary: "Read totals over many endpoints, by hour or day",
    method: "GET",
    path: "/v1/stats",
    access: "tenant",
    input: statsQuery,
    output: stats,
    handle: ({ api, input }: RouteContext<StatsQuery>) => api.stats(input),
  }),
  defineRoute({
    name: "getHealth",
    summary: "Read the backlog, the workers and any problems",
    method: "GET",
    path: "/v1/health",
    access: "operator",
    scope: "read",
    output: health,
    handle: ({ service }: RouteContext<unknown>) => service.hooks.health(),
  }),
  defineRoute({
    ...maintenanceRoute,
    name: "erase",
    summary: "Erase the data of one person, or of a whole tenant",
    path: "/v1/erase",
    rejectsNullFields: true,
    input: z.extend(eraseOptions, { tenantId: z.nullable(nameSchema) }),
    output: eraseResult,
    handle: ({ service, input }: RouteContext<EraseOptions>) => service.hooks.erase(input),
  }),
  defineRoute({
    ...maintenanceRoute,
    name: "purge",
    summary: "Apply the retention periods: those in the request, or else those configured",
    path: "/v1/purge",
    input: purgePeriods,
    output: purgeResult,
    handle: ({ service, input }: RouteContext<RetentionOptions>) =>
      service.hooks.purge(Object.keys(input).length > 0 ? input : undefined),
  }),
  defineRoute({
    ...maintenanceRoute,
    name: "reseal",
    summary: "Re-encrypt every secret with the current key",
    path: "/v1/reseal",
    output: z.object({ resealed: integer, unreadable: integer }),
    handle: ({ service }: RouteContext<unknown>) => service.hooks.reseal(),
  }),
  defineRoute({
    name: "getMetrics",
    summary: "Read Prometheus metrics",
    method: "GET",
    path: "/metrics",
    access: "scraper",
    alternateOutputs: { "text/plain": string },
    async handle({ service }: RouteContext<unknown>) {
      const { registry } = service.metrics;
      return new ApiResponse(200, await registry.metrics(), registry.contentType);
    },
  }),
  defineRoute({
    ...probeRoute,
    name: "getLiveness",
    summary: "Liveness probe. Does not query the database",
    path: "/healthz",
    handle: () => ({ ok: true }),
  }),
  defineRoute<unknown, { ok: boolean }>({
    ...probeRoute,
    name: "getReadiness",
    summary: "Readiness probe: 200 if events can be stored, and 503 otherwise",
    path: "/readyz",
    async handle({ service }) {
      // Ignores `health.ok`: a backlog or a missing worker does not prevent accepting events.
      const { backlog } = await service.getCachedHealth();
      if (backlog) return { ok: true };
      return createProblemResponse(
        createProblem("DATABASE_UNAVAILABLE", "The database cannot be used. /v1/health reports the cause."),
      );
    },
  }),
];
