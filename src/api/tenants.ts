import type { Page, PageQuery, TransactionOption } from "./common.ts";

/** An omitted field keeps its stored value, and `null` clears it. */
export interface TenantInput {
  /** The `tenantId` of the tenant's endpoints and events. */
  id: string;
  name?: string | null;
  /** The tenant's id in another system. Unique among tenants. */
  externalId?: string | null;
  metadata?: Readonly<Record<string, unknown>> | null;
}

export interface Tenant {
  id: string;
  name: string | null;
  externalId: string | null;
  metadata: Record<string, unknown> | null;
  createdAt: Date;
  updatedAt: Date;
}

export interface TenantQuery extends PageQuery {
  /** A case-insensitive substring of the id, name or `externalId`. */
  search?: string;
  externalId?: string;
  /** Default `asc`. */
  order?: "asc" | "desc";
}

/** The counts cover this call only: a worker may delete part of the data concurrently. */
export interface TenantDeletionResult {
  /** False if the call returned before all data was removed. Workers remove the rest, and so does another call. */
  complete: boolean;
  endpointsDeleted: number;
  eventsDeleted: number;
  deliveriesDeleted: number;
}

/** Records are optional: endpoints, events and tokens need none. */
export interface TenantsApi {
  /** Creates or updates a record. Throws `CONFLICT` if another tenant has the `externalId`. */
  upsert(input: TenantInput, options?: TransactionOption): Promise<Tenant>;
  get(id: string | { externalId: string }, options?: TransactionOption): Promise<Tenant | null>;
  /** Ordered by id. */
  list(query?: TenantQuery): Promise<Page<Tenant>>;
  /** Ends the tenant's access and removes all of its data, whether or not it has a record. */
  delete(id: string): Promise<TenantDeletionResult>;
}
