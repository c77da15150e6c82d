import type { Span, SpanContext, SpanKind, SpanStatusCode, Tracer } from "@opentelemetry/api";
import { HooklaneError } from "../api/errors.ts";
import type { DeliveryNotice } from "../api/notices.ts";
import { getHost, getPort } from "../destinations/http/url.ts";

// The enum values are literals, so that Hooklane never imports @opentelemetry/api at run time.
const CLIENT: SpanKind.CLIENT = 2;
const PRODUCER: SpanKind.PRODUCER = 3;
const ERROR: SpanStatusCode.ERROR = 2;

const TRACEPARENT = /^00-(?!0{32})([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;

export interface PublishTrace {
  /** W3C form, stored with the event. `null` when no SDK is recording. */
  traceparent: string | null;
  end(error?: unknown): void;
}

/** Starts a span under the caller's active one. */
export function tracePublish(
  tracer: Tracer,
  event: { id: string; type: string; tenantId: string | null },
): PublishTrace {
  const span = tracer.startSpan("hooklane publish", {
    kind: PRODUCER,
    attributes: {
      "hooklane.event.id": event.id,
      "hooklane.event.type": event.type,
      "hooklane.tenant.id": event.tenantId ?? undefined,
    },
  });
  return {
    traceparent: formatTraceparent(span.spanContext()),
    end(error) {
      // Record only the error code, because a database's message may quote the event's data.
      if (error !== undefined) markFailed(span, error instanceof HooklaneError ? error.code : "_OTHER");
      span.end();
    },
  };
}

/** An attempt may come days after its publish, so it starts a new trace with a link to the publish span. */
export function traceAttempt(tracer: Tracer, traceparent: string | null, notice: DeliveryNotice): void {
  const { attempt } = notice;
  if (!attempt) return;
  const publish = parseTraceparent(traceparent);
  const url = URL.canParse(attempt.url) ? new URL(attempt.url) : undefined;
  const span = tracer.startSpan("hooklane attempt", {
    kind: CLIENT,
    root: true,
    startTime: attempt.startedAt,
    links: publish ? [{ context: publish }] : [],
    attributes: {
      "hooklane.event.id": notice.eventId,
      "hooklane.delivery.id": notice.deliveryId,
      "hooklane.endpoint.id": notice.endpointId,
      "hooklane.tenant.id": notice.tenantId ?? undefined,
      "hooklane.attempt.number": notice.attempts,
      "http.request.method": "POST",
      "http.response.status_code": attempt.responseStatus ?? undefined,
      // No url.full: paths and queries of webhook URLs often contain tokens.
      "server.address": url && getHost(url),
      "server.port": url && getPort(url),
    },
  });
  if (attempt.failureKind) markFailed(span, String(attempt.responseStatus ?? attempt.failureKind));
  span.end(new Date(attempt.startedAt.getTime() + attempt.latencyMs));
}

function markFailed(span: Span, type: string): void {
  span.setAttribute("error.type", type);
  span.setStatus({ code: ERROR });
}

function formatTraceparent({ traceId, spanId, traceFlags }: SpanContext): string | null {
  const traceparent = `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`;
  return TRACEPARENT.test(traceparent) ? traceparent : null;
}

function parseTraceparent(traceparent: string | null): SpanContext | null {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(traceparent ?? "") ?? [];
  if (!traceId || !spanId || !flags) return null;
  return { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
}
