import type { BreakerStatus, Endpoint } from "../api/endpoints.ts";
import type { Config } from "../config/config.ts";
import { computeNextProbeAt } from "../domain/next-probe.ts";
import { REDACTED_VALUE } from "../domain/redacted-value.ts";
import { toDateOrNull } from "../util/to-date-or-null.ts";
import { toPublicTenant } from "../validation/tenant-scope.ts";
import { type EndpointRecord, getVersion } from "./records.ts";
import { getLastDisabledAt } from "./state.ts";

function redactAll(encrypted: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.keys(encrypted).map((name) => [name, REDACTED_VALUE]));
}

function getBreakerStatus(record: EndpointRecord, { breaker }: Config): BreakerStatus {
  if (record.restarts !== record.settings.restarts)
    return { state: "closed", failures: 0, openedAt: null, nextProbeAt: null };
  const { failures, openedAt } = record;
  const probeAt = computeNextProbeAt(record, record.settings.ordered === true, record.now);
  const degraded = failures >= (breaker.degradedAt ?? Infinity);
  const state = openedAt !== null ? "open" : degraded ? "degraded" : "closed";
  return { state, failures, openedAt: toDateOrNull(openedAt), nextProbeAt: toDateOrNull(probeAt) };
}

/** Converts a record to the public `Endpoint`, which contains no credential, encrypted or otherwise. */
export function toEndpoint(record: EndpointRecord, config: Config): Endpoint {
  const { settings } = record;
  const { secrets, headers, clientCertificate, destination = {} } = settings.credentials;
  const previousSecrets = secrets.flatMap(({ until }) =>
    until !== null && until > record.now ? { expiresAt: new Date(until) } : [],
  );
  return {
    id: record.id,
    tenantId: toPublicTenant(record.tenant),
    url: settings.shownUrl,
    types: [...record.subscription.types],
    channels: [...record.subscription.channels],
    match: record.subscription.match,
    filter: settings.filter,
    transform: settings.transform,
    headers: redactAll(headers),
    hasClientCertificate: clientCertificate !== null,
    oauth2: settings.oauth2 ? { ...settings.oauth2, clientSecret: REDACTED_VALUE } : null,
    destination: settings.destination
      ? { type: settings.destination.type, ...settings.destination.values, ...redactAll(destination) }
      : null,
    signing: settings.signing,
    headerPrefixes: settings.headerPrefixes ?? null,
    retry: settings.retry,
    timeout: settings.timeout,
    successStatuses: settings.successStatuses ?? [],
    concurrency: settings.concurrency,
    rateLimit: settings.rateLimit,
    ordered: settings.ordered,
    batch: settings.batch ?? null,
    requireVerification: settings.requireVerification,
    externalId: settings.externalId ?? null,
    description: settings.description,
    metadata: settings.metadata,
    state: record.state as Endpoint["state"],
    stateCause: settings.stateCause,
    stateReason: settings.stateReason,
    stateChangedAt: toDateOrNull(settings.stateChangedAt),
    lastDisabledAt: toDateOrNull(getLastDisabledAt(record)),
    failingSince: toDateOrNull(record.failingSince),
    breaker: getBreakerStatus(record, config),
    previousSecrets,
    previousSecretExpiresAt: previousSecrets[0]?.expiresAt ?? null,
    version: getVersion(settings),
    createdAt: new Date(record.createdAt),
    updatedAt: new Date(record.updatedAt),
  };
}
