import type { Endpoint, EndpointsApi } from "../api/endpoints.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Revision } from "../domain/revision.ts";
import { prepareInternalEvent } from "../publish/prepare.ts";
import type { Context } from "../runtime/context.ts";
import { withAuditEntry } from "../store/queries/audit.ts";
import { enqueueTest, selectEndpoints } from "../store/queries/endpoints.ts";
import { computePageLimit } from "../store/queries/page-bytes.ts";
import { decodeCursor, toPage } from "../validation/cursor.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { resolveStoredTenant, type Scope, toPublicTenant } from "../validation/tenant-scope.ts";
import { parseTransactionOption } from "../validation/transaction.ts";
import { applyChanges } from "./apply-changes.ts";
import { createEndpoint } from "./create.ts";
import {
  enableOptions,
  endpointChanges,
  endpointQuery,
  rotateOptions,
  stateOptions,
  testOptions,
  updateOptions,
} from "./input.ts";
import { type EndpointEdit, findEndpoint, getVersion, requireFound, reviseEndpoint, toRecord } from "./records.ts";
import { addSecret, resolveSecret, revealSecret } from "./secrets.ts";
import { disable, enable, markDeleted, pause, resume, syncVerificationState } from "./state.ts";
import { toUniqueKey } from "./unique-key.ts";
import { toEndpoint } from "./view.ts";

function assertVersion(current: Revision, expectedVersion: number | undefined): void {
  const version = getVersion(current.settings);
  if (expectedVersion === undefined || expectedVersion === version) return;
  throw new HooklaneError(
    "CONFLICT",
    `The endpoint is at version ${version}, and expectedVersion is ${expectedVersion}. Read it again and repeat the update.`,
  );
}

export function createEndpointsApi(context: Context, scope: Scope): Omit<EndpointsApi, "recover" | "stats" | "verify"> {
  const { db, config, secretCipher } = context;

  async function revise(
    id: string,
    edit: Omit<EndpointEdit, "scope" | "id" | "change">,
    change: EndpointEdit["change"],
  ): Promise<Endpoint> {
    return toEndpoint(requireFound(await reviseEndpoint(context, { ...edit, scope, id, change }), id), config);
  }

  function createStateAction(
    action: EndpointEdit["action"],
    next: (revision: Revision, now: number, reason?: string) => Revision,
  ): EndpointsApi["pause"] {
    return async (id, options = {}) => {
      const { reason, tx } = parseOrThrow(stateOptions, options, "INVALID_INPUT", "options");
      return revise(id, { tx, action }, (current) => next(current, current.now, reason));
    };
  }

  return {
    create: (input, options) => createEndpoint(context, scope, input, options),

    async get(id, options) {
      const record = await findEndpoint(db.session(parseTransactionOption(options)), scope, id);
      return record && toEndpoint(record, config);
    },

    async list(query = {}) {
      const { limit, cursor, tenantId, search, externalId, idempotencyKey, ...conditions } = parseOrThrow(
        endpointQuery,
        query,
        "INVALID_INPUT",
        "query",
      );
      const tenant = resolveStoredTenant(scope, tenantId);
      const idCipher = await context.loadIdCipher();
      const filter = {
        ...conditions,
        tenant,
        uniqueKey: toUniqueKey({ externalId, idempotencyKey }),
        search: search || undefined,
        afterKey: decodeCursor(idCipher, cursor, 1)?.[0],
      };
      const rows = await db.run(selectEndpoints(filter, limit + 1));
      return toPage(
        idCipher,
        rows,
        computePageLimit(rows, limit),
        ({ key }) => [key],
        (row) => toEndpoint(toRecord(row), config),
      );
    },

    async update(id, supplied, options = {}) {
      const changes = parseOrThrow(endpointChanges, supplied, "INVALID_INPUT", "endpoint");
      const { expectedVersion, tx } = parseOrThrow(updateOptions, options, "INVALID_INPUT", "options");
      const fields = Object.entries(changes).flatMap(([name, value]) => (value === undefined ? [] : name));
      return revise(id, { tx, action: "endpoint.updated", details: { fields } }, async (current) => {
        assertVersion(current, expectedVersion);
        const revision = await applyChanges(context, current, changes);
        const settings = { ...revision.settings, version: getVersion(current.settings) + 1 };
        return syncVerificationState({ ...revision, settings }, current.now);
      });
    },

    async delete(id, options) {
      const tx = parseTransactionOption(options);
      return (
        (await reviseEndpoint(context, { scope, id, tx, action: "endpoint.deleted", change: markDeleted })) !== null
      );
    },

    pause: createStateAction("endpoint.paused", pause),
    resume: createStateAction("endpoint.resumed", resume),
    disable: createStateAction("endpoint.disabled", disable),

    async enable(id, options = {}) {
      const { unlessManual, tx } = parseOrThrow(enableOptions, options, "INVALID_INPUT", "options");
      return revise(id, { tx, action: "endpoint.enabled" }, (current) => enable(current, current.now, unlessManual));
    },

    async rotateSecret(id, options = {}) {
      const { secret: supplied, tx, ...rotation } = parseOrThrow(rotateOptions, options, "INVALID_INPUT", "options");
      const secret = resolveSecret(supplied);
      const sealed = await secretCipher.encrypt(secret);
      const edit = { tx, action: "endpoint.secret_rotated", details: { revoke: rotation.revoke } } as const;
      return { ...(await revise(id, edit, (current) => addSecret(current, sealed, rotation, current.now))), secret };
    },

    async revealSecret(id) {
      return revealSecret(context, db, requireFound(await findEndpoint(db, scope, id), id));
    },

    async sendTest(id, options = {}) {
      const { type, data = {}, envelope } = parseOrThrow(testOptions, options, "INVALID_INPUT", "options");
      const record = await findEndpoint(db, scope, id);
      if (!record) return null;
      const event = prepareInternalEvent(
        { type, data, envelope, tenantId: toPublicTenant(record.tenant), endpointIds: [record.id] },
        config,
      );
      const details = { eventId: event.id };
      const entry = { action: "endpoint.tested", tenant: record.tenant, targetId: record.id, details } as const;
      await db.run(withAuditEntry(enqueueTest(record, event), context.actor, entry));
      context.wakeups.notifyLanesChanged();
      return event.id;
    },
  };
}
