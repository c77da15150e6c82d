import type { Endpoint, Stats } from "../../api/endpoints.ts";
import { type Columns, formatDetails, formatTable } from "../terminal/table.ts";

function formatState({ state, stateCause, breaker, failingSince }: Endpoint): string {
  if (state !== "active") return stateCause && stateCause !== "manual" ? `${state} (${stateCause})` : state;
  if (breaker.state === "open") return "active (breaker open)";
  return failingSince ? "active (failing)" : state;
}

export const ENDPOINT_COLUMNS: Columns<Endpoint> = {
  ID: ({ id }) => id,
  TENANT: ({ tenantId }) => tenantId,
  STATE: formatState,
  URL: ({ url }) => url,
  TYPES: ({ types }) => types,
};

export function formatEndpoint(endpoint: Endpoint & { secret?: string }): string {
  return formatDetails({
    Id: endpoint.id,
    URL: endpoint.url,
    Destination: endpoint.destination,
    Secret: endpoint.secret,
    ...Object.fromEntries(
      endpoint.previousSecrets.map(({ expiresAt }, index) => [
        `Old secret ${index > 0 ? `${index + 1} ` : ""}until`,
        expiresAt,
      ]),
    ),
    Tenant: endpoint.tenantId,
    "External id": endpoint.externalId,
    Description: endpoint.description,
    State: formatState(endpoint),
    Since: endpoint.stateChangedAt,
    Reason: endpoint.stateReason,
    "Failing since": endpoint.failingSince,
    "Consecutive failures": endpoint.breaker.failures || null,
    "Next probe": endpoint.breaker.nextProbeAt,
    Types: endpoint.types,
    Channels: endpoint.channels,
    Match: endpoint.match,
    Filter: endpoint.filter,
    Transform: endpoint.transform,
    Headers: Object.keys(endpoint.headers),
    OAuth2: endpoint.oauth2,
    "Client certificate": endpoint.hasClientCertificate || null,
    Signing: endpoint.signing,
    Retry: endpoint.retry,
    Timeout: formatMilliseconds(endpoint.timeout),
    "Header prefixes": endpoint.headerPrefixes?.join(", ") ?? null,
    "Success statuses": endpoint.successStatuses.length > 0 ? `2xx, ${endpoint.successStatuses.join(", ")}` : null,
    Concurrency: endpoint.concurrency,
    "Rate limit": endpoint.rateLimit && `${endpoint.rateLimit} per second`,
    Ordered: endpoint.ordered === "key" ? "by key" : endpoint.ordered || null,
    Batch: endpoint.batch && `up to ${endpoint.batch.maxEvents} events, waiting up to ${endpoint.batch.maxWait} ms`,
    "Needs verification": endpoint.requireVerification || null,
    Metadata: endpoint.metadata,
    Created: endpoint.createdAt,
    Updated: endpoint.updatedAt,
  });
}

export function formatMilliseconds(ms: number | null): string | null {
  return ms === null ? null : `${Math.round(ms)} ms`;
}

/** Omits the buckets that have no attempts and no finished deliveries. */
export function formatStats({ buckets, ...totals }: Stats): string {
  const nonEmptyBuckets = buckets.filter(({ attempts, delivered, failed }) => attempts + delivered + failed > 0);
  return formatTable(
    {
      FROM: ({ start }) => start,
      ATTEMPTS: ({ attempts }) => attempts,
      DELIVERED: ({ delivered }) => delivered,
      FAILED: ({ failed }) => failed,
      SUCCESS: ({ successRate }) => (successRate === null ? null : `${(successRate * 100).toFixed(1)}%`),
      AVERAGE: ({ averageLatencyMs }) => formatMilliseconds(averageLatencyMs),
      SLOWEST: ({ maxLatencyMs }) => formatMilliseconds(maxLatencyMs),
    },
    [...nonEmptyBuckets, { ...totals, start: "total" }],
  );
}
