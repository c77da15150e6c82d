import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Backlog, Health, Hooklane } from "../api/hooklane.ts";
import type { DeliveryNotice, NoticeListener, NoticeName } from "../api/notices.ts";

const DURATION_BUCKETS_SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30];

const OUTCOMES = ["delivered", "retry_scheduled", "failed", "expired"] as const;
const TRANSITIONS = ["degraded", "opened", "recovered", "disabled"] as const;

/** Returns a gauge reader that yields NaN while the database cannot be read. */
function createBacklogReader(read: (backlog: Backlog) => number): (health: Health) => number {
  return ({ backlog }) => (backlog ? read(backlog) : Number.NaN);
}

const toSeconds = (ms: number | null): number => (ms ?? 0) / 1_000;

/** `healthy` and `database_up` can differ between processes. The others are read from the database and do not. */
const GAUGES: readonly [name: string, help: string, read: (health: Health) => number][] = [
  ["healthy", "1 when health() finds no problem.", (health) => Number(health.ok)],
  ["database_up", "1 when the database responds.", (health) => Number(health.database.reachable)],
  ["workers", "Live workers on this database.", (health) => health.workers.length],
  ["requests_in_flight", "Webhook requests in flight across all workers.", countInFlight],
  ["failing_endpoints", "Endpoints whose latest request failed.", ({ endpoints }) => endpoints?.failing ?? Number.NaN],
  ["unrouted_events", "Events that no worker has routed yet.", createBacklogReader(({ unrouted }) => unrouted)],
  [
    "scheduled_deliveries",
    "Deliveries that wait for their deliverAt.",
    createBacklogReader(({ scheduled }) => scheduled),
  ],
  ["pending_deliveries", "Deliveries that have not finished.", createBacklogReader(({ pending }) => pending)],
  ["due_deliveries", "Pending deliveries that could be sent now.", createBacklogReader(({ due }) => due)],
  [
    "held_deliveries",
    "Pending deliveries that are held, for a whole endpoint or for one key.",
    createBacklogReader(({ held }) => held),
  ],
  [
    "blocked_deliveries",
    "Held deliveries that no worker is able to send.",
    createBacklogReader(({ blocked }) => blocked),
  ],
  [
    "oldest_unrouted_seconds",
    "Age of the oldest unrouted event.",
    createBacklogReader((backlog) => toSeconds(backlog.oldestUnroutedAgeMs)),
  ],
  [
    "oldest_pending_seconds",
    "Age of the oldest pending delivery.",
    createBacklogReader((backlog) => toSeconds(backlog.oldestPendingAgeMs)),
  ],
  [
    "oldest_due_seconds",
    "Age of the oldest due or blocked delivery.",
    createBacklogReader((backlog) => toSeconds(backlog.oldestDueAgeMs)),
  ],
];

export interface Metrics {
  registry: Registry;
  countRequest(operation: string, status: number, durationMs: number): void;
  /** Stops listening to the instance. */
  close(): void;
}

/** Every label value comes from a fixed list: none contains a tenant, an endpoint, an event type or a URL. */
export function createMetrics(hooks: Pick<Hooklane, "on" | "off">, getHealth: () => Promise<Health>): Metrics {
  const registry = new Registry();
  const createSettings = (name: string, help: string, ...labelNames: string[]): MetricSettings => ({
    name: `hooklane_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const createHistogram = (...settings: Parameters<typeof createSettings>): Histogram =>
    new Histogram({ ...createSettings(...settings), buckets: DURATION_BUCKETS_SECONDS });

  const deliveries = new Counter(
    createSettings("delivery_outcomes_total", "Outcomes that this process recorded.", "outcome"),
  );
  const attempts = createHistogram("attempt_duration_seconds", "Webhook requests that this process made.", "result");
  const transitions = new Counter(
    createSettings("endpoint_transitions_total", "Changes of endpoints' breakers.", "transition"),
  );
  const batches = createHistogram("record_duration_seconds", "Writes of a batch of results.");
  const errors = new Counter(createSettings("worker_errors_total", "Errors in this process's worker."));
  const requests = createHistogram("http_request_duration_seconds", "Calls of the HTTP API.", "operation", "status");

  for (const [name, help, read] of GAUGES) {
    const gauge: Gauge = new Gauge({
      ...createSettings(name, help),
      collect: async () => gauge.set(read(await getHealth())),
    });
  }

  const subscriptions: (() => void)[] = [];
  function listen<Name extends NoticeName>(name: Name, listener: NoticeListener<Name>): void {
    hooks.on(name, listener);
    subscriptions.push(() => hooks.off(name, listener));
  }

  // Counters start at zero, since rate() misses the first increase of a series that was absent.
  for (const outcome of OUTCOMES) {
    deliveries.inc({ outcome }, 0);
    listen(`delivery.${outcome}`, ({ attempt }) => {
      deliveries.inc({ outcome });
      if (attempt) attempts.observe({ result: getResultLabel(attempt) }, toSeconds(attempt.latencyMs));
    });
  }
  for (const transition of TRANSITIONS) {
    transitions.inc({ transition }, 0);
    listen(`endpoint.${transition}`, () => transitions.inc({ transition }));
  }
  listen("worker.batch", ({ durationMs }) => batches.observe(toSeconds(durationMs)));
  listen("worker.error", () => errors.inc());

  return {
    registry,
    countRequest: (operation, status, durationMs) => requests.observe({ operation, status }, toSeconds(durationMs)),
    close() {
      for (const unsubscribe of subscriptions.splice(0)) unsubscribe();
    },
  };
}

interface MetricSettings {
  name: string;
  help: string;
  labelNames: string[];
  registers: Registry[];
}

function countInFlight({ workers }: Health): number {
  return workers.reduce((sum, worker) => sum + worker.inFlight, 0);
}

function getResultLabel({ responseStatus, failureKind }: NonNullable<DeliveryNotice["attempt"]>): string {
  return responseStatus === null ? (failureKind ?? "2xx") : `${String(responseStatus)[0]}xx`;
}
