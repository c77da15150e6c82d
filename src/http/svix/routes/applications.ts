import * as z from "zod/mini";
import { HooklaneError } from "../../../api/errors.ts";
import type { Tenant } from "../../../api/tenants.ts";
import { generateApplicationId } from "../../../domain/svix.ts";
import { ApiResponse } from "../../api-response.ts";
import { assertScope } from "../../authorize.ts";
import { createValidationError } from "../errors.ts";
import { booleanParameter, identifier, orderParameter, pageParameters, stringMap } from "../input.ts";
import { readListPage, toSortOrder } from "../pages.ts";
import { requireApplication, requireVisibleApplication } from "../resolve.ts";
import { defineSvixRoute, type SvixContext, type SvixRoute } from "../route.ts";
import { toApplicationOut } from "../views.ts";

export const applicationIn = z.object({
  name: z.string().check(z.minLength(1)),
  uid: z.nullish(identifier),
  metadata: z.optional(stringMap),
});

type ApplicationIn = z.output<typeof applicationIn>;

function saveApplication({ service }: SvixContext, id: string, fields: ApplicationIn): Promise<Tenant> {
  const { name, uid = null, metadata = null } = fields;
  return service.hooks.tenants.upsert({ id, name, externalId: uid, metadata });
}

async function getOrCreateApplication(
  context: SvixContext,
  fields: ApplicationIn,
): Promise<{ tenant: Tenant; isCreated: boolean }> {
  try {
    return { tenant: await saveApplication(context, generateApplicationId(), fields), isCreated: true };
  } catch (error) {
    const isUidConflict = (error as HooklaneError).code === "CONFLICT" && fields.uid;
    const tenant = isUidConflict && (await context.service.hooks.tenants.get({ externalId: fields.uid as string }));
    if (!tenant) throw error;
    return { tenant, isCreated: false };
  }
}

/** Returns the id of the path's application. If it does not exist, `fields` creates it. */
export async function resolveOrCreateApplication(
  context: SvixContext,
  fields: ApplicationIn | undefined,
): Promise<string> {
  const { applications, params, caller } = context;
  const tenantId = await applications.findCachedId(params.app);
  if (tenantId !== undefined || !fields || caller.tenantId !== null)
    return requireVisibleApplication(context, tenantId);
  if (fields.uid !== params.app) throw createValidationError("application.uid", "must equal the uid in the path");
  assertScope(caller, "admin");
  return (await getOrCreateApplication(context, fields)).tenant.id;
}

export const applicationRoutes: SvixRoute[] = [
  defineSvixRoute({
    name: "listApplications",
    method: "GET",
    path: "/app",
    access: "operator",
    scope: "read",
    query: z.object({ ...pageParameters, order: orderParameter }),
    handle: ({ service, query }) =>
      readListPage<Tenant>(
        {
          read: (page) => service.hooks.tenants.list({ ...page, order: toSortOrder(query.order ?? "ascending") }),
          getKey: ({ id }) => id,
          expand: (tenant) => [JSON.stringify(toApplicationOut(tenant))],
        },
        query,
      ),
  }),
  defineSvixRoute({
    name: "createApplication",
    method: "POST",
    path: "/app",
    access: "operator",
    query: z.object({ get_if_exists: z._default(booleanParameter, false) }),
    body: applicationIn,
    async handle(context) {
      const { tenant, isCreated } = await getOrCreateApplication(context, context.body);
      if (!isCreated && !context.query.get_if_exists) {
        throw new HooklaneError("CONFLICT", `An application with the uid "${context.body.uid}" already exists.`);
      }
      return ApiResponse.json(isCreated ? 201 : 200, toApplicationOut(tenant));
    },
  }),
  defineSvixRoute({
    name: "getApplication",
    method: "GET",
    path: "/app/:app",
    access: "tenant",
    async handle(context) {
      const tenant = await requireApplication(context);
      // A tenant's metadata is the operator's own data.
      return toApplicationOut(context.caller.tenantId === null ? tenant : { ...tenant, metadata: null });
    },
  }),
  defineSvixRoute({
    name: "upsertApplication",
    method: "PUT",
    path: "/app/:app",
    access: "operator",
    body: applicationIn,
    async handle(context) {
      const previous = await context.applications.find(context.params.app);
      const tenant = await saveApplication(context, previous?.id ?? generateApplicationId(), context.body);
      if (previous) context.applications.invalidate(previous);
      return ApiResponse.json(previous ? 200 : 201, toApplicationOut(tenant));
    },
  }),
  defineSvixRoute({
    name: "patchApplication",
    method: "PATCH",
    path: "/app/:app",
    access: "operator",
    body: z.partial(applicationIn),
    async handle(context) {
      const { name, uid, metadata } = context.body;
      const previous = await requireApplication(context);
      const tenant = await context.service.hooks.tenants.upsert({ id: previous.id, name, externalId: uid, metadata });
      context.applications.invalidate(previous);
      return toApplicationOut(tenant);
    },
  }),
  defineSvixRoute({
    name: "deleteApplication",
    method: "DELETE",
    path: "/app/:app",
    access: "operator",
    async handle(context) {
      const tenant = await requireApplication(context);
      await context.service.hooks.tenants.delete(tenant.id);
      context.applications.invalidate(tenant);
      return undefined;
    },
  }),
];
