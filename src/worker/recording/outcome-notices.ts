import type { DeliveryNotice, NoticeName, Notices } from "../../api/notices.ts";
import type { Config } from "../../config/config.ts";
import type { IdCipher } from "../../crypto/id-cipher.ts";
import { prepareInternalEvent } from "../../publish/prepare.ts";
import type { Context } from "../../runtime/context.ts";
import type { NewEvent } from "../../store/queries/publish.ts";
import { traceAttempt } from "../../telemetry/tracing.ts";
import { toPublicTenant } from "../../validation/tenant-scope.ts";
import { getAttemptCount, type Outcome } from "./outcome.ts";

export type EndpointNoticeName = Extract<NoticeName, `endpoint.${string}`>;

const NOTICE_NAMES = {
  delivered: "delivery.delivered",
  rescheduled: "delivery.retry_scheduled",
  failed: "delivery.failed",
  expired: "delivery.expired",
  skipped: null,
  cancelled: null,
} as const;

function createDeliveryNotice(idCipher: IdCipher, outcome: Outcome): DeliveryNotice {
  const { delivery, endpointId, tenant, maxAttempts, attempt } = outcome;
  const attempts = getAttemptCount(outcome);
  const notice = {
    deliveryId: idCipher.toUuid(delivery.id),
    eventId: delivery.eventId,
    endpointId,
    tenantId: toPublicTenant(tenant),
  };
  const counts = { attempts, maxAttempts: Math.max(maxAttempts, attempts) };
  if (!attempt) return { ...notice, ...counts, attempt: null };
  const { url, startedAt, reply } = attempt;
  return {
    ...notice,
    ...counts,
    attempt: {
      url,
      startedAt: new Date(startedAt),
      responseStatus: reply.responseStatus,
      responseBody: reply.responseBody,
      responseTruncated: reply.responseTruncated,
      latencyMs: reply.latencyMs,
      failureKind: reply.failureKind,
      error: reply.error,
      validationReason: reply.validationReason,
      resolvedIp: reply.resolvedIp,
    },
  };
}

export function emitOutcomeNotice({ notices, config }: Context, idCipher: IdCipher, outcome: Outcome): void {
  const { transition, attempt, delivery } = outcome;
  const name = transition.kind === "rescheduled" && !attempt ? null : NOTICE_NAMES[transition.kind];
  if (name === null || !(config.tracer || notices.hasListeners(name))) return;
  const notice = createDeliveryNotice(idCipher, outcome);
  if (config.tracer) traceAttempt(config.tracer, delivery.trace, notice);
  notices.emit(
    name,
    transition.kind === "rescheduled" ? { ...notice, nextAttemptAt: new Date(transition.dueAt) } : notice,
  );
}

/** Returns no event about `notices.tenantId` itself: each failure of that tenant's endpoint would publish another one. */
export function createNoticeEvents(
  config: Config,
  name: NoticeName,
  notice: Notices[EndpointNoticeName] | DeliveryNotice,
): NewEvent[] {
  if (!config.notices || config.notices.tenantId === notice.tenantId) return [];
  // Only the envelope tells a receiver which notice this is, so the `envelope` option does not apply.
  const event = { type: `hooklane.${name}`, tenantId: config.notices.tenantId, data: notice, envelope: true };
  return [prepareInternalEvent(event, config)];
}

export function createOutcomeEvents(config: Config, idCipher: IdCipher, outcome: Outcome): NewEvent[] {
  const { kind } = outcome.transition;
  if (!config.notices || (kind !== "failed" && kind !== "expired")) return [];
  const notice = createDeliveryNotice(idCipher, outcome);
  // `erase` does not cover notice events, so they must contain no text that may quote the event's data.
  const error = outcome.attempt?.mayQuoteData ? "A filter or transform failed." : (notice.attempt?.error ?? null);
  const attempt = notice.attempt && { ...notice.attempt, responseBody: null, error };
  return createNoticeEvents(config, NOTICE_NAMES[kind], { ...notice, attempt });
}
