import * as z from "zod/mini";
import type { ReasonOption } from "../../api/common.ts";
import type { RecoverOptions, RecoverProgress, TestOptions } from "../../api/endpoints.ts";
import { testOptions } from "../../endpoints/input.ts";
import { reasonOption, recoverRequest } from "../../history/input.ts";
import { parseOrThrow } from "../../validation/parse.ts";
import type { ApiResponse } from "../api-response.ts";
import { assertScope } from "../authorize.ts";
import { parseTestEvent } from "../event-json.ts";
import { NDJSON, streamRecovery } from "../recover-stream.ts";
import { defineRoute, type Route, type RouteContext, requireFound } from "../route.ts";
import { string } from "../schemas/common.ts";
import { endpoint, recoverProgress, verifyResult } from "../schemas/endpoints.ts";
import { problem } from "../schemas/service.ts";
import { usesSvixFormat } from "../svix-defaults.ts";
import { assertCallerMayChangeState, assertFieldsWritable } from "../tenant-rules.ts";
import { redactEndpoint, redactErrorText } from "../tenant-view.ts";

const actionRoute = { method: "POST", access: "tenant" } as const;

const recoveryRoute = {
  path: "/v1/endpoints/:id/recover",
  access: "tenant",
  output: recoverProgress,
  alternateOutputs: {
    [NDJSON]: z.union([
      z.object({ progress: recoverProgress }),
      z.object({ result: recoverProgress }),
      z.object({ problem }),
    ]),
  },
} as const;

function defineStateRoute(change: "pause" | "resume" | "disable" | "enable", summary: string): Route {
  return defineRoute({
    ...actionRoute,
    name: `${change}Endpoint`,
    summary,
    path: `/v1/endpoints/:id/${change}`,
    access: change === "disable" ? "operator" : "tenant",
    scope: "manage",
    input: change === "pause" || change === "disable" ? reasonOption : undefined,
    output: endpoint,
    async handle(context: RouteContext<ReasonOption & { tx?: never }>) {
      const { api, id, caller, input } = context;
      // Checked atomically with the write. Otherwise a tenant's enable could undo a concurrent disable.
      if (change === "enable") return api.endpoints.enable(id, { unlessManual: caller.tenantId !== null });
      await assertCallerMayChangeState(context);
      return api.endpoints[change](id, input);
    },
    forTenant: redactEndpoint,
  });
}

async function sendTest(context: RouteContext<TestOptions>): Promise<{ eventId: string }> {
  const { service, api, id, input } = context;
  parseOrThrow(testOptions, input, "INVALID_INPUT", "body");
  // Custom `data` is signed and stored as an event, so it would let a tenant publish.
  if (input.data !== undefined) {
    assertFieldsWritable(context, ["data"]);
    assertScope(context.caller, "publish");
  }
  await assertCallerMayChangeState(context);
  const example = (await service.readCatalogue()).find(({ type }) => type === input.type)?.example;
  const isSvixEndpoint = service.settings.svixApi && usesSvixFormat(context, (await api.endpoints.get(id))?.tenantId);
  const defaults = isSvixEndpoint ? { envelope: false } : {};
  const eventId = await api.endpoints.sendTest(id, { ...defaults, ...input, data: input.data ?? example ?? undefined });
  return { eventId: requireFound(eventId, "endpoint", id) };
}

function recoverEndpoint({
  api,
  id,
  input,
  request,
  reportError,
}: RouteContext<RecoverOptions>): Promise<RecoverProgress | ApiResponse> {
  const run = (controls: RecoverOptions): Promise<RecoverProgress> =>
    api.endpoints.recover(id, { ...input, ...controls });
  const { headers, signal } = request;
  return headers.get("accept")?.includes(NDJSON) ? streamRecovery(run, signal, reportError) : run({ signal });
}

export const endpointActionRoutes: Route[] = [
  defineStateRoute("pause", "Pause an endpoint's deliveries. Events are still queued"),
  defineStateRoute("resume", "Resume a paused endpoint's deliveries"),
  defineStateRoute("disable", "Stop queueing events for an endpoint. Its tenant cannot undo this"),
  defineStateRoute("enable", "Queue events for a disabled endpoint again"),
  defineRoute({
    ...actionRoute,
    name: "sendTest",
    summary: "Send a test event, with the catalogue's example. Only the operator may supply data",
    path: "/v1/endpoints/:id/test",
    rateLimit: "tests",
    status: 202,
    input: testOptions,
    parseEvents: parseTestEvent,
    output: z.object({ eventId: string }),
    handle: sendTest,
  }),
  defineRoute({
    ...actionRoute,
    name: "verifyEndpoint",
    summary: "Send the verification challenge",
    path: "/v1/endpoints/:id/verify",
    rateLimit: "tests",
    output: verifyResult,
    async handle(context: RouteContext<unknown>) {
      await assertCallerMayChangeState(context);
      return context.api.endpoints.verify(context.id);
    },
    forTenant: (result) => ({ ...result, error: result.error && redactErrorText(result.error) }),
  }),
  defineRoute<RecoverOptions, RecoverProgress>({
    ...recoveryRoute,
    name: "recoverEndpoint",
    summary: `Queue the events that an endpoint missed. Accept ${NDJSON} for progress`,
    method: "POST",
    rateLimit: ({ dryRun }) => (dryRun ? "replays" : "recoveries"),
    input: recoverRequest,
    handle: recoverEndpoint,
  }),
  defineRoute<RecoverOptions, RecoverProgress>({
    ...recoveryRoute,
    name: "previewRecovery",
    summary: `Count the events that an endpoint missed, like a dry run. Accept ${NDJSON} for progress`,
    method: "GET",
    // The portal previews a recovery whenever it shows a disabled endpoint.
    rateLimit: "replays",
    input: z.pick(recoverRequest, { since: true, until: true }),
    handle: (context) => recoverEndpoint({ ...context, input: { ...context.input, dryRun: true } }),
  }),
];
