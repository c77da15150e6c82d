import * as z from "zod/mini";
import { HooklaneError } from "../../../api/errors.ts";
import { getRequestOrigin } from "../../request-origin.ts";
import { createValidationError } from "../errors.ts";
import { defineSvixRoute, type SvixRoute } from "../route.ts";
import { applicationIn, resolveOrCreateApplication } from "./applications.ts";

const MAX_EXPIRY_SECONDS = 7 * 86_400;

const portalAccessIn = z.object({
  application: z.optional(applicationIn),
  readOnly: z.optional(z.boolean()),
  capabilities: z.optional(z.array(z.string())),
  expiry: z.optional(z.int().check(z.gte(1), z.lte(MAX_EXPIRY_SECONDS))),
  sessionId: z.optional(z.string()),
});

/** A token is read-only or has full access, so of the capabilities only `ViewBase` alone has an equivalent. */
function isReadOnly({ readOnly = false, capabilities }: z.output<typeof portalAccessIn>): boolean {
  if (capabilities === undefined) return readOnly;
  if (capabilities.join() === "ViewBase") return true;
  throw createValidationError("capabilities", 'must be ["ViewBase"] for read-only access. Omit it for full access.');
}

export const accessRoutes: SvixRoute[] = [
  defineSvixRoute({
    name: "createPortalAccess",
    method: "POST",
    path: "/auth/app-portal-access/:app",
    access: "operator",
    body: portalAccessIn,
    async handle(context) {
      const { service, caller, request, mountPath, body } = context;
      const grant = { readOnly: isReadOnly(body), expiresIn: (body.expiry ?? MAX_EXPIRY_SECONDS) * 1_000 };
      const mountUrl = service.settings.publicUrl ?? getRequestOrigin(request) + mountPath;
      const tenantId = await resolveOrCreateApplication(context, body.application);
      const { url, token } = await service.tokens.create(
        { ...grant, tenantId, actor: body.sessionId },
        mountUrl,
        caller,
      );
      return { url, token };
    },
  }),
  defineSvixRoute({
    name: "logout",
    method: "POST",
    path: "/auth/logout",
    access: "tenant",
    allowsReadOnly: true,
    skipsResponseStore: true,
    async handle({ service, caller }) {
      const { via, credentialId } = caller.actor;
      if (via !== "token" || !credentialId) throw new HooklaneError("FORBIDDEN", "Only a portal token can log out.");
      await service.tokens.revoke({ id: credentialId }, caller);
      return undefined;
    },
  }),
  defineSvixRoute({
    name: "getHealth",
    method: "GET",
    path: "/health",
    access: "public",
    async handle({ service }) {
      if ((await service.getCachedHealth()).database.reachable) return undefined;
      throw new HooklaneError("DATABASE_UNAVAILABLE", "The database is not reachable.");
    },
  }),
  defineSvixRoute({
    name: "ping",
    method: "GET",
    path: "/health/ping",
    access: "public",
    handle: async () => undefined,
  }),
];
