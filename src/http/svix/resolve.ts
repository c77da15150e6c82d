import { LRUCache } from "lru-cache";
import type { Endpoint } from "../../api/endpoints.ts";
import { createNotFoundError } from "../../api/errors.ts";
import type { EventWithBody } from "../../api/events.ts";
import type { Hooklane, TenantApi } from "../../api/hooklane.ts";
import type { Tenant } from "../../api/tenants.ts";
import { deriveEndpointId } from "../../domain/svix.ts";
import { isUuid } from "../../store/sql/sql.ts";
import { runDetached } from "../../util/async-context.ts";
import { nameSchema } from "../../validation/fields.ts";
import { requireFound } from "../route.ts";
import type { SvixContext } from "./route.ts";

// A path names an object by its id or by its uid. The id takes precedence.

/** Below one second, after which no process may act on a changed or deleted application. */
const APPLICATION_CACHE_TTL_MS = 800;
const MAX_CACHED_APPLICATIONS = 10_000;

function isName(text: string): boolean {
  return nameSchema.safeParse(text).success;
}

export class ApplicationResolver {
  readonly #hooks: Hooklane;
  readonly #cachedIds = new LRUCache<string, Promise<string | undefined>>({
    max: MAX_CACHED_APPLICATIONS,
    ttl: APPLICATION_CACHE_TTL_MS,
    ttlResolution: 0,
  });

  constructor(hooks: Hooklane) {
    this.#hooks = hooks;
  }

  async find(idOrUid: string): Promise<Tenant | null> {
    if (!isName(idOrUid)) return null;
    return (await this.#hooks.tenants.get(idOrUid)) ?? this.#hooks.tenants.get({ externalId: idOrUid });
  }

  /**
   * Returns the application's id from a cache, so that publishing runs no query for each message. A missing application
   * is not cached.
   */
  async findCachedId(idOrUid: string): Promise<string | undefined> {
    const cachedId = await this.#cachedIds.get(idOrUid)?.catch(() => undefined);
    if (cachedId !== undefined) return cachedId;
    // Other requests share the lookup, so it must not run in this one's async context.
    const lookup = runDetached(async () => (await this.find(idOrUid))?.id);
    this.#cachedIds.set(idOrUid, lookup);
    return lookup;
  }

  invalidate({ id, externalId }: Tenant): void {
    this.#cachedIds.delete(id);
    if (externalId !== null) this.#cachedIds.delete(externalId);
  }
}

/** Another tenant's application is not found, as if it did not exist. */
export function requireVisibleApplication({ caller, params }: SvixContext, tenantId: string | undefined): string {
  if (tenantId !== undefined && (caller.tenantId ?? tenantId) === tenantId) return tenantId;
  throw createNotFoundError("application", params.app);
}

export async function requireApplication(context: SvixContext): Promise<Tenant> {
  const tenant = await context.applications.find(context.params.app);
  requireVisibleApplication(context, tenant?.id);
  return tenant as Tenant;
}

/** Returns the API of the path's application. */
export async function bindApplication(context: SvixContext): Promise<TenantApi> {
  return context.service.hooks.tenant((await requireApplication(context)).id);
}

export async function findEndpointByUid({ endpoints }: TenantApi, uid: string): Promise<Endpoint | null> {
  return isName(uid) ? ((await endpoints.list({ externalId: uid, limit: 1 })).items[0] ?? null) : null;
}

export async function findEndpoint(api: TenantApi, idOrUid: string): Promise<Endpoint | null> {
  const id = isUuid(idOrUid) ? idOrUid : deriveEndpointId(idOrUid);
  return (await api.endpoints.get(id)) ?? findEndpointByUid(api, idOrUid);
}

export async function requireEndpoint(api: TenantApi, idOrUid: string): Promise<Endpoint> {
  return requireFound(await findEndpoint(api, idOrUid), "endpoint", idOrUid);
}

/** Returns the context that the rules for tenants expect: `api` and `id` identify the path's endpoint. */
export async function bindEndpoint<Context extends SvixContext>(
  context: Context,
): Promise<Context & { endpoint: Endpoint }> {
  const api = await bindApplication(context);
  const endpoint = await requireEndpoint(api, context.params.endpoint);
  return { ...context, api, id: endpoint.id, endpoint };
}

export async function findMessage({ events }: TenantApi, idOrEventId: string): Promise<EventWithBody | null> {
  const byId = await events.get(idOrEventId);
  if (byId || !isName(idOrEventId)) return byId;
  const [event] = (await events.list({ idempotencyKey: idOrEventId, limit: 1 })).items;
  return event ? events.get(event.id) : null;
}

export async function requireMessage(api: TenantApi, idOrEventId: string): Promise<EventWithBody> {
  return requireFound(await findMessage(api, idOrEventId), "message", idOrEventId);
}
