import { Mutex } from "async-mutex";
import type { Page } from "../api/common.ts";
import type { EndpointInput } from "../api/endpoints.ts";
import { createFieldError, HooklaneError } from "../api/errors.ts";
import { assertNotDisabledByOperator } from "../endpoints/state.ts";
import type { UniqueKeyFields } from "../endpoints/unique-key.ts";
import { type RouteContext, requireFound } from "./route.ts";
import type { TenantSettings } from "./settings.ts";
import type { EndpointField } from "./wire-types.ts";

const NAMED_FUNCTIONS = [
  ["filter", "filters"],
  ["transform", "transforms"],
] as const;

export function getTenantWritableFields(tenants: TenantSettings): EndpointField[] {
  const named = NAMED_FUNCTIONS.filter(([, list]) => tenants[list].length > 0).map(([field]) => field);
  return [...tenants.fields, ...named];
}

/** Like the other checks in this file, this does not restrict the operator. */
export function assertFieldsWritable({ caller, service }: RouteContext<unknown>, fields: readonly string[]): void {
  if (caller.tenantId === null) return;
  const allowed: string[] = [
    "tenantId",
    "idempotencyKey",
    "expectedVersion",
    ...getTenantWritableFields(service.settings.tenants),
  ];
  const forbiddenFields = fields.filter((field) => !allowed.includes(field));
  if (forbiddenFields.length === 0) return;
  throw new HooklaneError("FORBIDDEN", `Only the operator may set ${forbiddenFields.join(", ")}.`, {
    issues: forbiddenFields.map((path) => ({ path, reason: "not_allowed", message: "only the operator may set it" })),
  });
}

/** A tenant may neither set nor remove a filter or transform that `tenants.filters` or `tenants.transforms` omits. */
export async function assertChangesAllowed(context: RouteContext<Partial<EndpointInput>>): Promise<void> {
  const { caller, service, api, id, input } = context;
  if (caller.tenantId === null) return;
  // A tenant may pause its endpoints, so it may create them paused. Only the operator disables one.
  const { state, stateReason: _reason, ...changes } = input;
  assertFieldsWritable(context, Object.keys(state === "disabled" ? input : changes));
  for (const [field, list] of NAMED_FUNCTIONS) {
    if (input[field] === undefined) continue;
    const allowed: unknown[] = [null, ...service.settings.tenants[list]];
    if (!allowed.includes(input[field]))
      throw createForbiddenError(field, `The ${field} must be one of: ${allowed.slice(1).join(", ")}.`);
    if (id && !allowed.includes(requireFound(await api.endpoints.get(id), "endpoint", id)[field])) {
      throw createForbiddenError(field, `The operator has set this endpoint's ${field}.`);
    }
  }
}

/** Counts up to `limit`. Pages are limited in bytes, so one page may not contain that many. */
async function countEndpoints({ endpoints }: RouteContext<unknown>["api"], limit: number): Promise<number> {
  let count = 0;
  let cursor: string | null = null;
  do {
    const page: Page<unknown> = await endpoints.list({ limit: limit - count, cursor });
    count += page.items.length;
    cursor = page.nextCursor;
  } while (cursor && count < limit);
  return count;
}

/** Serializes a tenant's creations. Otherwise concurrent requests would all pass the `maxEndpoints` check. */
export async function createWithinEndpointLimit<Created>(
  context: RouteContext<unknown>,
  { externalId, idempotencyKey }: UniqueKeyFields,
  create: () => Promise<Created>,
): Promise<Created> {
  const { tenantId } = context.caller;
  if (tenantId === null) return create();
  const { creationMutexes, settings } = context.service;
  const limit = settings.tenants.maxEndpoints;
  const mutex = creationMutexes.getOrInsertComputed(tenantId, () => new Mutex());
  const creation = mutex.runExclusive(async () => {
    if ((await countEndpoints(context.api, limit)) < limit) return create();
    // A repeated call adds no endpoint, so it succeeds at the limit too.
    const lookup = externalId ? { externalId } : idempotencyKey && { idempotencyKey };
    if (lookup && (await context.api.endpoints.list(lookup)).items.length > 0) return create();
    const message = `The limit is ${limit} endpoints. Delete one first.`;
    throw createFieldError("CONFLICT", { path: "", reason: "limit_reached", limit, message });
  });
  try {
    return await creation;
  } finally {
    if (!mutex.isLocked() && creationMutexes.get(tenantId) === mutex) creationMutexes.delete(tenantId);
  }
}

/** Guards the routes that change an endpoint's state, or send a request to it regardless of that state. */
export async function assertCallerMayChangeState({ caller, api, id }: RouteContext<unknown>): Promise<void> {
  if (caller.tenantId === null) return;
  assertNotDisabledByOperator(requireFound(await api.endpoints.get(id), "endpoint", id));
}

function createForbiddenError(path: string, message: string): HooklaneError {
  return createFieldError("FORBIDDEN", { path, reason: "not_allowed", message });
}
