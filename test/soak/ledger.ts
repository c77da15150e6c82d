import { createHistogram } from "node:perf_hooks";

interface PendingEvent {
  /** The URL paths of the endpoints that have not accepted it. */
  paths: Set<string>;
  dueAt: number;
}

/** The deliveries that are expected and have not arrived. Its size does not grow with the duration of the run. */
export class Ledger {
  deliveredCount = 0;
  readonly #pendingEvents = new Map<number, PendingEvent>();
  readonly #latenciesUs = createHistogram();

  /** `dueAt` is a time of `performance.now()`. */
  expect(eventNumber: number, paths: readonly string[], dueAt: number): void {
    if (paths.length > 0) this.#pendingEvents.set(eventNumber, { paths: new Set(paths), dueAt });
  }

  /** Ignores duplicates, since delivery is at least once. */
  recordAcceptance(eventNumber: number, path: string, isTimed: boolean): void {
    const event = this.#pendingEvents.get(eventNumber);
    if (!event?.paths.delete(path)) return;
    this.deliveredCount++;
    if (isTimed) this.#latenciesUs.record(Math.max(1, Math.round((performance.now() - event.dueAt) * 1_000)));
    if (event.paths.size === 0) this.#pendingEvents.delete(eventNumber);
  }

  listMissing(): string[] {
    return [...this.#pendingEvents].flatMap(([number, { paths }]) => [...paths].map((path) => `${number} to ${path}`));
  }

  /** Returns the latency from publishing to arrival, since the previous call. */
  takeLatency(): { p50Ms: number; p99Ms: number } {
    const [p50Ms = 0, p99Ms = 0] = [50, 99].map((percentile) => this.#latenciesUs.percentile(percentile) / 1_000);
    this.#latenciesUs.reset();
    return { p50Ms, p99Ms };
  }
}
