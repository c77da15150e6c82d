import * as z from "zod/mini";
import type { DeliveryFilter } from "../api/deliveries.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Hooklane } from "../api/hooklane.ts";
import { instant, nameSchema, positiveInteger, trimmedNameSchema } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { optionalOrEmpty } from "./fields.ts";
import { collectPages } from "./pagination.ts";
import type {
  DeliveryAttemptRecord,
  DeliveryBacklogSummary,
  DeliveryLogFilters,
  DeliveryRecord,
  ReplayEventOptions,
  ReplayEventResult,
  RetryDeliveryOptions,
  RetryFailedDeliveriesFilters,
  RetryFailedDeliveriesResult,
} from "./record-types.ts";
import { ENGINE_STATUSES, toAttemptRecord, toDeliveryRecord } from "./records.ts";

const sharedFilters = {
  status: optionalOrEmpty(z.enum(["PENDING", "SENDING", "SENT", "FAILED"])),
  eventType: optionalOrEmpty(trimmedNameSchema),
  since: z.optional(instant),
  until: z.optional(instant),
};

const logFilters = z.strictObject({
  ...sharedFilters,
  limit: z._default(z.int().check(z.gte(0)), 50),
  offset: z._default(z.int().check(z.gte(0)), 0),
});

const retryFilters = z.strictObject({
  ...sharedFilters,
  endpointId: z.optional(z.string()),
  limit: z._default(positiveInteger, 100),
});

/** `until` is inclusive here and exclusive in the engine. */
function toFilter({ eventType, since, until }: { eventType?: string; since?: number; until?: number }): DeliveryFilter {
  return { type: eventType, since, until: until === undefined ? undefined : until + 1 };
}

function getMaxAge(...ages: (number | null)[]): number | null {
  const definedAges = ages.filter((age) => age !== null);
  return definedAges.length === 0 ? null : Math.max(...definedAges);
}

/** Apps match on the message that `@nestarc/webhook` has for an unknown, purged or other tenant's event. */
function rethrowAsReplayError(error: unknown): never {
  if (!(error instanceof HooklaneError)) throw error;
  const isOtherTenant = error.code === "INVALID_INPUT" && error.message.startsWith("tenantId ");
  if (!isOtherTenant && error.code !== "NOT_FOUND" && error.code !== "BODY_PURGED") throw error;
  const message = `Webhook event is missing or its payload has been purged. ${error.message}`;
  throw new HooklaneError(error.code, message, { cause: error });
}

/** Reads the delivery history, retries deliveries and replays events. */
export class WebhookDeliveryAdminService {
  readonly #hooks: Hooklane;

  constructor(hooks: Hooklane) {
    this.#hooks = hooks;
  }

  /** Newest first. */
  async getDeliveryLogs(endpointId: string, filters: DeliveryLogFilters = {}): Promise<DeliveryRecord[]> {
    // Without an id the engine would list every tenant's deliveries.
    parseOrThrow(nameSchema, endpointId, "INVALID_INPUT", "endpointId");
    const parsedFilters = parseOrThrow(logFilters, filters, "INVALID_INPUT", "filters");
    const status = parsedFilters.status ? ENGINE_STATUSES[parsedFilters.status] : Object.values(ENGINE_STATUSES).flat();
    if (status.length === 0) return [];
    const query = { ...toFilter(parsedFilters), endpointId, status };
    const deliveries = await collectPages((page) => this.#hooks.deliveries.list({ ...query, ...page }), parsedFilters);
    const endpoint = await this.#hooks.endpoints.get(endpointId);
    return deliveries.map((delivery) => toDeliveryRecord(delivery, endpoint?.url ?? null));
  }

  /** Oldest first. */
  async getDeliveryAttempts(deliveryId: string): Promise<DeliveryAttemptRecord[]> {
    const attempts = await this.#hooks.deliveries.attempts(deliveryId);
    const delivery = await this.#hooks.deliveries.get(deliveryId);
    return delivery ? attempts.map((attempt) => toAttemptRecord(attempt, delivery)) : [];
  }

  /** False unless the delivery is `FAILED` and its payload has not been purged. */
  retryDelivery(deliveryId: string, options?: RetryDeliveryOptions): Promise<boolean> {
    return this.#hooks.deliveries.retry(deliveryId, options);
  }

  async retryFailedDeliveries(
    filters: RetryFailedDeliveriesFilters = {},
    { reason }: RetryDeliveryOptions = {},
  ): Promise<RetryFailedDeliveriesResult> {
    const {
      status = "FAILED",
      endpointId,
      limit,
      ...rest
    } = parseOrThrow(retryFilters, filters, "INVALID_INPUT", "filters");
    if (status !== "FAILED") return { matched: 0, retried: 0, skipped: 0 };
    return this.#hooks.deliveries.retryFailed({ ...toFilter(rest), endpointId, limit, reason });
  }

  /** Queues new deliveries, under the same `webhook-id`. Throws if the event is unknown, purged or another tenant's. */
  replayEvent(eventId: string, options?: ReplayEventOptions): Promise<ReplayEventResult> {
    return this.#hooks.events.replay(eventId, options).catch(rethrowAsReplayError);
  }

  async getBacklogSummary(): Promise<DeliveryBacklogSummary> {
    const { backlog, problems } = await this.#hooks.health();
    if (!backlog) throw new HooklaneError("DATABASE_UNAVAILABLE", problems.join(" "));
    return {
      pendingCount: backlog.pending + backlog.unrouted,
      sendingCount: 0,
      runnablePendingCount: backlog.due + backlog.unrouted,
      oldestPendingAgeMs: getMaxAge(backlog.oldestPendingAgeMs, backlog.oldestUnroutedAgeMs),
      oldestRunnableAgeMs: getMaxAge(backlog.oldestDueAgeMs, backlog.oldestUnroutedAgeMs),
    };
  }
}
