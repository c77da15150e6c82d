import type { PageQuery, ReasonOption } from "../../api/common.ts";
import type {
  BulkChangeOptions,
  DeliveryCountQuery,
  DeliveryQuery,
  DeliveryWithBody,
  RetryFailedOptions,
} from "../../api/deliveries.ts";
import { HooklaneError } from "../../api/errors.ts";
import {
  attemptQuery,
  cancelPendingOptions,
  deliveryCountQuery,
  deliveryQuery,
  reasonOption,
  retryFailedOptions,
} from "../../history/input.ts";
import { defineRoute, type Route, type RouteContext, requireFound } from "../route.ts";
import { createPageSchema } from "../schemas/common.ts";
import {
  attempt,
  cancelPendingResult,
  delivery,
  deliveryCount,
  deliveryWithBody,
  retryFailedResult,
} from "../schemas/history.ts";
import { mapPageItems, redactAttempt, redactDelivery } from "../tenant-view.ts";

async function requireDelivery({ api, id }: RouteContext<unknown>): Promise<DeliveryWithBody> {
  return requireFound(await api.deliveries.get(id), "delivery", id);
}

/** The library returns `false` for both an unknown id and a wrong status. HTTP responds with 404 and 409. */
function createChangeHandler(
  action: "retry" | "retryNow" | "cancel",
  rule: string,
): (context: RouteContext<ReasonOption>) => Promise<DeliveryWithBody> {
  return async (context) => {
    const changed = await context.api.deliveries[action](context.id, context.input);
    const updated = await requireDelivery(context);
    if (!changed) throw new HooklaneError("CONFLICT", `${rule} This one is ${updated.status}.`);
    return updated;
  };
}

/** A dry run has the higher limit, so that previews do not use up the calls that they precede. */
function getBulkRateLimit({ dryRun }: BulkChangeOptions): "replays" | "recoveries" {
  return dryRun ? "replays" : "recoveries";
}

const singleDeliveryRoute = { access: "tenant", output: deliveryWithBody, forTenant: redactDelivery } as const;

export const deliveryRoutes: Route[] = [
  defineRoute({
    name: "listDeliveries",
    summary: "List deliveries, newest first",
    method: "GET",
    path: "/v1/deliveries",
    access: "tenant",
    input: deliveryQuery,
    output: createPageSchema(delivery),
    handle: ({ api, input }: RouteContext<DeliveryQuery>) => api.deliveries.list(input),
    forTenant: mapPageItems(redactDelivery),
  }),
  defineRoute({
    name: "countDeliveries",
    summary: "Count the deliveries that match, up to a limit",
    method: "GET",
    path: "/v1/deliveries/count",
    access: "tenant",
    input: deliveryCountQuery,
    output: deliveryCount,
    handle: ({ api, input }: RouteContext<DeliveryCountQuery>) => api.deliveries.count(input),
  }),
  defineRoute({
    ...singleDeliveryRoute,
    name: "getDelivery",
    summary: "Read a delivery and the body that it sends",
    method: "GET",
    path: "/v1/deliveries/:id",
    handle: requireDelivery,
  }),
  defineRoute({
    name: "listAttempts",
    summary: "List a delivery's attempts, oldest first",
    method: "GET",
    path: "/v1/deliveries/:id/attempts",
    access: "tenant",
    input: attemptQuery,
    output: createPageSchema(attempt),
    async handle(context: RouteContext<PageQuery>) {
      const page = await context.api.deliveries.listAttempts(context.id, context.input);
      if (page.items.length === 0) await requireDelivery(context);
      return page;
    },
    forTenant: mapPageItems(redactAttempt),
  }),
  defineRoute({
    ...singleDeliveryRoute,
    name: "retryDelivery",
    summary: "Requeue a failed, expired or cancelled delivery",
    method: "POST",
    path: "/v1/deliveries/:id/retry",
    rateLimit: "replays",
    input: reasonOption,
    handle: createChangeHandler(
      "retry",
      "A retry needs a failed, expired or cancelled delivery whose body and endpoint remain, and whose event is not cancelled.",
    ),
  }),
  defineRoute({
    ...singleDeliveryRoute,
    name: "retryDeliveryNow",
    summary: "Make a pending delivery's scheduled retry due now",
    method: "POST",
    path: "/v1/deliveries/:id/retry-now",
    rateLimit: "replays",
    handle: createChangeHandler("retryNow", "Only a pending delivery with a scheduled retry can be retried now."),
  }),
  defineRoute({
    ...singleDeliveryRoute,
    name: "cancelDelivery",
    summary: "Cancel a pending delivery",
    method: "POST",
    path: "/v1/deliveries/:id/cancel",
    input: reasonOption,
    handle: createChangeHandler("cancel", "Only a pending delivery can be cancelled."),
  }),
  defineRoute({
    name: "retryFailedDeliveries",
    summary: "Requeue every failed delivery that matches",
    method: "POST",
    path: "/v1/deliveries/retry-failed",
    access: "tenant",
    rateLimit: getBulkRateLimit,
    input: retryFailedOptions,
    output: retryFailedResult,
    handle: ({ api, input }: RouteContext<RetryFailedOptions>) => api.deliveries.retryFailed(input),
  }),
  defineRoute({
    name: "cancelPendingDeliveries",
    summary: "Cancel every pending delivery that matches",
    method: "POST",
    path: "/v1/deliveries/cancel-pending",
    access: "tenant",
    rateLimit: getBulkRateLimit,
    input: cancelPendingOptions,
    output: cancelPendingResult,
    handle: ({ api, input }: RouteContext<BulkChangeOptions>) => api.deliveries.cancelPending(input),
  }),
];
