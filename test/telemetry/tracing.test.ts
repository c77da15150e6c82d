import { context, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { expect, test } from "vitest";
import { traceAttempt, tracePublish } from "../../src/telemetry/tracing.ts";
import { startApiWithEndpoint } from "../http/support.ts";
import { collectNotices } from "../support/fixtures.ts";

context.setGlobalContextManager(new AsyncLocalStorageContextManager());

const EVENT = { id: "1", type: "a", tenantId: null };

function createRecordingTracer() {
  const exporter = new InMemorySpanExporter();
  const tracer = new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter })] }).getTracer("test");
  return { tracer, getSpans: (name) => exporter.getFinishedSpans().filter((span) => span.name === name) };
}

test("a publish joins the caller's trace, and each attempt links back to it", async () => {
  const { tracer, getSpans } = createRecordingTracer();
  const { hooks, endpoint, receiver, deliver } = await startApiWithEndpoint({}, { tracer });
  await hooks.endpoints.update(endpoint.id, { url: `${receiver.url}?key=private` });
  receiver.replyWith(400, 204);
  const failures = collectNotices(hooks, "delivery.failed");
  const caller = tracer.startSpan("checkout");
  const { eventId, deliveryId } = await context.with(trace.setSpan(context.active(), caller), deliver);
  await hooks.deliveries.retry(deliveryId);
  await hooks.drain();

  const [publish] = getSpans("hooklane publish");
  expect(publish).toMatchObject({
    kind: SpanKind.PRODUCER,
    parentSpanContext: caller.spanContext(),
    attributes: { "hooklane.event.id": eventId, "hooklane.event.type": "order.created", "hooklane.tenant.id": "acme" },
  });
  const { traceId, spanId } = publish.spanContext();
  const linked = { kind: SpanKind.CLIENT, parentSpanContext: undefined, links: [{ context: { traceId, spanId } }] };
  const attempts = getSpans("hooklane attempt");
  expect(attempts).toMatchObject([
    { ...linked, status: { code: SpanStatusCode.ERROR }, attributes: { "http.response.status_code": 400 } },
    { ...linked, status: { code: SpanStatusCode.UNSET }, attributes: { "hooklane.attempt.number": 2 } },
  ]);
  expect(JSON.stringify(attempts.map(({ attributes }) => attributes))).not.toContain("private");

  const { startedAt, latencyMs } = (await failures.next()).attempt;
  const toMilliseconds = ([seconds, nanos]) => seconds * 1e3 + nanos / 1e6;
  expect(toMilliseconds(attempts[0].startTime)).toBeCloseTo(startedAt.getTime(), 0);
  expect(toMilliseconds(attempts[0].duration)).toBeCloseTo(latencyMs, 0);
});

test.each([
  ["https://[2001:db8::1]/hooks", 503, "http_error", ["2001:db8::1", 443, "503"]],
  ["http://receiver.test:8080/", null, "dispatch_error", ["receiver.test", 8080, "dispatch_error"]],
])("an attempt on %s follows the conventions for HTTP clients", (url, responseStatus, failureKind, expected) => {
  const { tracer, getSpans } = createRecordingTracer();
  traceAttempt(tracer, null, { attempt: { url, responseStatus, failureKind, startedAt: new Date(), latencyMs: 1 } });
  const [{ attributes }] = getSpans("hooklane attempt");
  expect(["server.address", "server.port", "error.type"].map((name) => attributes[name])).toEqual(expected);
});

test("a failed publish has the error status, without the error's text", () => {
  const { tracer, getSpans } = createRecordingTracer();
  tracePublish(tracer, EVENT).end(new Error("private"));
  const [{ status, attributes, events }] = getSpans("hooklane publish");
  expect([status, attributes["error.type"], events]).toEqual([{ code: SpanStatusCode.ERROR }, "_OTHER", []]);
});

test("without an SDK there is no context to store", () => {
  expect(tracePublish(trace.getTracer("none"), EVENT).traceparent).toBeNull();
});
