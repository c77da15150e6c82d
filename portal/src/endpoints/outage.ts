import { streamRecovery } from "../api/recover.ts";
import { getJson } from "../api/request.ts";
import type { Attempt, Delivery, DeliveryCount, Endpoint, Page, RecoverProgress } from "../api/types.ts";
import { HOUR, MINUTE } from "../lib/format.ts";
import type { Query } from "../lib/route.ts";

const SAMPLE_SIZE = 10;
const MAX_SCANNED_EVENTS = 1_000;

/** The events whose requests failed first were published before those requests. */
const OUTAGE_MARGIN_MS = HOUR;

/** Returns the publication time from which events may be missing because the endpoint failed or was disabled. */
export function getOutageStart({ lastDisabledAt, failingSince }: Endpoint): string | undefined {
  const times = [lastDisabledAt, failingSince].flatMap((time) => (time ? Date.parse(time) : []));
  if (times.length === 0) return undefined;
  // A whole minute, so that a custom range can express it.
  return new Date(Math.floor((Math.min(...times) - OUTAGE_MARGIN_MS) / MINUTE) * MINUTE).toJSON();
}

async function listLastAttempts(query: Query): Promise<Attempt[]> {
  const { items } = await getJson<Page<Delivery>>(["deliveries"], { ...query, limit: SAMPLE_SIZE });
  return items.flatMap(({ lastAttempt }) => lastAttempt ?? []);
}

/** Returns the latest failed attempt of the endpoint's newest attempted deliveries. */
export async function findLastFailure(endpointId: string): Promise<Attempt | undefined> {
  const isFailure = ({ failureKind }: Attempt): boolean => failureKind !== null;
  let failures = (await listLastAttempts({ endpointId })).filter(isFailure);
  if (failures.length === 0) {
    // While the breaker is open, the newest deliveries have no attempt. Each of these filters skips them.
    const queries = ["3xx", "4xx", "5xx", "none"].map((responseStatus) => ({ endpointId, responseStatus }));
    failures = (await Promise.all(queries.map(listLastAttempts))).flat().filter(isFailure);
  }
  return failures.toSorted((left, right) => Date.parse(right.startedAt) - Date.parse(left.startedAt))[0];
}

export function countDeliveries(query: Query): Promise<DeliveryCount> {
  return getJson(["deliveries", "count"], query);
}

/** Previews a recovery, and stops it after `MAX_SCANNED_EVENTS`. `isPartial` then marks `missing` as a lower bound. */
export function countMissingEvents(endpoint: Endpoint): Promise<{ missing: number; isPartial: boolean }> {
  const controller = new AbortController();
  return new Promise((resolve, reject) => {
    const onProgress = ({ scanned, missing }: RecoverProgress): void => {
      if (scanned < MAX_SCANNED_EVENTS) return;
      resolve({ missing, isPartial: true });
      controller.abort();
    };
    streamRecovery(endpoint.id, { since: getOutageStart(endpoint), dryRun: true }, controller.signal, onProgress).then(
      ({ missing }) => resolve({ missing, isPartial: false }),
      reject,
    );
  });
}
