import { useState } from "preact/hooks";
import { ApiError } from "../api/api-error.ts";
import { postJson, sendRequest } from "../api/request.ts";
import type { Endpoint, EndpointWithSecret } from "../api/types.ts";
import { useScope } from "../lib/scope.ts";
import { createDraft, type Draft, diffDrafts } from "./draft.ts";
import { listEndpoints } from "./endpoint-search.ts";

/** The fields that only a new endpoint has. */
export interface CreationFields {
  tenantId: string | undefined;
  state: Endpoint["state"];
}

interface IdempotentCreate {
  /** True after a request with an unknown result. `CreationFields` and `externalId` must then stay unchanged. */
  mayExist: boolean;
  createEndpoint(draft: Draft, fields: CreationFields): Promise<Endpoint>;
}

/** A repeated create returns the endpoint of the first request, without the edits made to the form since. */
async function applyLaterEdits(endpoint: EndpointWithSecret, draft: Draft): Promise<void> {
  const body = diffDrafts(createDraft(endpoint), { ...draft, secret: "" });
  if (Object.keys(body).length > 0) await sendRequest("PATCH", ["endpoints", endpoint.id], { body });
  const secret = draft.secret.trim();
  if (secret && secret !== endpoint.secret)
    await postJson(["endpoints", endpoint.id, "rotate-secret"], { secret, revoke: true });
}

/** A create with an existing `externalId` would succeed, return that endpoint and discard the form's values. */
async function assertExternalIdUnused(externalId: string, tenantId?: string, withoutTenant?: true): Promise<void> {
  const { items } = await listEndpoints({ externalId, tenantId, withoutTenant, limit: 1 });
  if (items.length > 0) throw new Error("The external ID is already in use. Enter another one.");
}

/** Creates at most one endpoint, however often `createEndpoint` is called after a lost response. */
export function useIdempotentCreate(): IdempotentCreate {
  const { allTenants } = useScope();
  // `crypto.randomUUID` exists only on HTTPS and localhost.
  const [idempotencyKey] = useState(() => `portal-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`);
  const [mayExist, setMayExist] = useState(false);
  return {
    mayExist,
    async createEndpoint(draft, { tenantId, state }) {
      const body = { ...diffDrafts(createDraft(), draft), tenantId, state, idempotencyKey };
      const externalId = draft.externalId.trim();
      if (externalId && !mayExist)
        await assertExternalIdUnused(externalId, tenantId, (allTenants && !tenantId) || undefined);
      const endpoint = await postJson<EndpointWithSecret>(["endpoints"], body).catch((error) => {
        // Only a validation error proves that nothing was created.
        if (!(error instanceof ApiError && error.code.startsWith("INVALID_"))) setMayExist(true);
        throw error;
      });
      if (mayExist) await applyLaterEdits(endpoint, draft);
      return endpoint;
    },
  };
}
