import { createApiKeysApi } from "./access/api-keys.ts";
import { createAuditApi } from "./access/audit.ts";
import type { Hooklane, TenantApi } from "./api/hooklane.ts";
import { createEndpointsApi } from "./endpoints/manage.ts";
import { reseal } from "./endpoints/secrets.ts";
import { createEventTypesApi } from "./event-types/records.ts";
import { createHistoryApi, purge } from "./history/index.ts";
import type { Context } from "./runtime/context.ts";
import { createTenantRecordsApi } from "./tenants/records.ts";
import type { Scope } from "./validation/tenant-scope.ts";

// The methods that read and change the stored records of one schema.

export type RecordsApi = Omit<TenantApi, "send" | "sendMany" | "sendSync">;

export type OperatorApi = Pick<Hooklane, "tenants" | "eventTypes" | "apiKeys" | "purge" | "reseal">;

export function createRecordsApi(context: Context, scope: Scope): RecordsApi {
  const { recover, endpointStats, ...history } = createHistoryApi(context, scope);
  return {
    endpoints: {
      ...createEndpointsApi(context, scope),
      recover,
      stats: endpointStats,
      verify: async (id) => (await import("./endpoints/challenge.ts")).verifyEndpoint(context, scope, id),
    },
    audit: createAuditApi(context, scope),
    ...history,
  };
}

export function createOperatorApi(context: Context): OperatorApi {
  return {
    tenants: {
      ...createTenantRecordsApi(context),
      delete: async (id) => (await import("./tenants/deletion.ts")).deleteTenant([context], id),
    },
    eventTypes: createEventTypesApi(context),
    apiKeys: createApiKeysApi(context),
    purge: (periods) => purge(context, periods),
    reseal: () => reseal(context),
  };
}
