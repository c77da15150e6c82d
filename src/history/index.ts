import type { DeliveriesApi } from "../api/deliveries.ts";
import type { EndpointsApi } from "../api/endpoints.ts";
import type { EventsApi } from "../api/events.ts";
import type { TenantApi } from "../api/hooklane.ts";
import { findEndpoint, requireFound } from "../endpoints/records.ts";
import type { Context } from "../runtime/context.ts";
import { verifyShardCount } from "../store/queries/shard-count.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { resolveStoredTenant, type Scope } from "../validation/tenant-scope.ts";
import { cancelEvent } from "./cancel-event.ts";
import { createDeliveryActions } from "./change-deliveries.ts";
import { erase } from "./erase.ts";
import { explainEvent } from "./explain.ts";
import { endpointStatsQuery, statsQuery } from "./input.ts";
import { createDeliveryReader } from "./read-deliveries.ts";
import { createEventReader } from "./read-events.ts";
import { recoverEndpoint } from "./recover.ts";
import { replayEvent } from "./replay.ts";
import { readStats } from "./stats.ts";

export { applyRetention, expireHeldDeliveries, purge } from "./retention.ts";

export interface HistoryApi {
  events: EventsApi;
  deliveries: DeliveriesApi;
  recover: EndpointsApi["recover"];
  endpointStats: EndpointsApi["stats"];
  stats: TenantApi["stats"];
  erase: TenantApi["erase"];
}

export function createHistoryApi(context: Context, scope: Scope): HistoryApi {
  const { db } = context;
  return {
    events: {
      ...createEventReader(context, scope),
      replay: (id, options = {}) => replayEvent(context, scope, id, options),
      cancel: (id, options = {}) => cancelEvent(context, scope, id, options),
      explain: (id, query = {}) => explainEvent(context, scope, id, query),
    },
    deliveries: { ...createDeliveryReader(context, scope), ...createDeliveryActions(context, scope) },
    recover: (id, options = {}) => recoverEndpoint(context, scope, id, options),
    erase: (options = {}) => erase(context, scope, options),

    async endpointStats(id, query = {}) {
      const range = parseOrThrow(endpointStatsQuery, query, "INVALID_INPUT", "query");
      return readStats([db], { endpointKey: requireFound(await findEndpoint(db, scope, id), id).key }, range);
    },

    async stats(query = {}) {
      const { tenantId, ...range } = parseOrThrow(statsQuery, query, "INVALID_INPUT", "query");
      await verifyShardCount(db, db.store);
      return readStats([db], { tenant: resolveStoredTenant(scope, tenantId) }, range);
    },
  };
}
