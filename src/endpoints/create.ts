import { randomUUIDv7 } from "node:crypto";
import type { EndpointWithSecret } from "../api/endpoints.ts";
import { createFieldError, HooklaneError } from "../api/errors.ts";
import type { Context } from "../runtime/context.ts";
import type { Session } from "../store/database.ts";
import { IS_ENDPOINT_CHANGED, withAuditEntry } from "../store/queries/audit.ts";
import { insertEndpoint, selectEndpoints } from "../store/queries/endpoints.ts";
import { verifyShardCount } from "../store/queries/shard-count.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { resolveStoredTenant, type Scope } from "../validation/tenant-scope.ts";
import { parseTransactionOption } from "../validation/transaction.ts";
import { applyChanges, DEFAULT_REVISION } from "./apply-changes.ts";
import { endpointInput } from "./input.ts";
import { toRecord } from "./records.ts";
import { addSecret, resolveSecret, revealSecretAgain } from "./secrets.ts";
import { deactivate, syncVerificationState } from "./state.ts";
import { toUniqueKey } from "./unique-key.ts";
import { toEndpoint } from "./view.ts";

const NEW_LANE = {
  restarts: 0,
  failures: 0,
  openedAt: null,
  probeAt: null,
  failingSince: null,
  firstRetryAt: null,
  firstScheduledAt: null,
  firstFifoId: null,
};

async function findByUniqueKey(
  context: Context,
  session: Session,
  filter: { tenant: string; uniqueKey: string | undefined },
): Promise<EndpointWithSecret> {
  const [row] = await session.run(selectEndpoints(filter, 1));
  if (!row) {
    throw new HooklaneError(
      "CONFLICT",
      "The endpoint with this externalId or idempotencyKey was changed or deleted during the call. Retry it.",
    );
  }
  const record = toRecord(row);
  return { ...toEndpoint(record, context.config), secret: await revealSecretAgain(context, session, record) };
}

export async function createEndpoint(
  context: Context,
  scope: Scope,
  input: unknown,
  options: unknown,
): Promise<EndpointWithSecret> {
  const tx = parseTransactionOption(options);
  const session = context.db.session(tx);
  const parsed = parseOrThrow(endpointInput, input, "INVALID_INPUT", "endpoint");
  const { tenantId, secret: suppliedSecret, idempotencyKey, state = "active", stateReason, ...changes } = parsed;
  if (state === "active" && stateReason) {
    const message = 'stateReason needs state "paused" or "disabled".';
    throw createFieldError("INVALID_INPUT", { path: "stateReason", reason: "not_allowed", message });
  }
  const uniqueKey = toUniqueKey({ externalId: changes.externalId, idempotencyKey });
  const tenant = resolveStoredTenant(scope, tenantId) ?? "";
  const secret = resolveSecret(suppliedSecret);
  const configured = await applyChanges(context, DEFAULT_REVISION, changes);
  const stateChange = { cause: "manual", reason: stateReason ?? undefined, now: Date.now() } as const;
  const initial = state === "active" ? configured : deactivate(configured, state, stateChange);
  const revision = syncVerificationState(
    addSecret(initial, await context.secretCipher.encrypt(secret), {}, 0),
    Date.now(),
  );
  const id = randomUUIDv7();
  const insert = insertEndpoint(id, tenant, revision, { uniqueKey, shardCount: context.db.store.shardCount });
  const entry = { action: "endpoint.created", tenant, targetId: id } as const;
  const [written] = await session.run(withAuditEntry(insert, context.actor, entry, IS_ENDPOINT_CHANGED));
  if (!written) {
    await verifyShardCount(session, context.db.store);
    return findByUniqueKey(context, session, { tenant, uniqueKey });
  }
  context.wakeups.notifyOutboxChanged(tx);
  const { revision: key, now } = written;
  const record = { ...revision, ...NEW_LANE, ...written, key, id, tenant, createdAt: now, updatedAt: now };
  return { ...toEndpoint(record, context.config), secret };
}
