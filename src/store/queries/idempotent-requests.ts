import { FOR_UPDATE_SKIP_LOCKED, inSubquery, NOW } from "../sql/expressions.ts";
import { atomicQuery, type Query, select, writeOnlyQuery } from "../sql/query.ts";
import { sql } from "../sql/sql.ts";
import { DO_NOTHING, deleteStep, insertStep, updateStep } from "../sql/steps.ts";

/** Each saved response deletes up to this many expired rows, so the table needs no maintenance task. */
const EXPIRED_ROWS_PER_SAVE = 20;

/** Returns a row if no unexpired request has this hash. */
export function claimRequest(requestHash: string, ttlMs: number): Query<{ requestHash: "text" }> {
  const step = { table: "idempotent_requests", returning: ["request_hash"] };
  const expiresAt = sql`${NOW} + ${ttlMs}`;
  return atomicQuery(
    [
      updateStep({
        ...step,
        name: "reclaimed",
        set: { expires_at: expiresAt, response: null, tenant: null },
        where: sql`request_hash = ${requestHash} and expires_at <= ${NOW}`,
      }),
      insertStep({
        ...step,
        name: "claimed",
        columns: ["request_hash", "expires_at"],
        select: sql`select ${requestHash}, ${expiresAt} where not exists (select 1 from step.reclaimed)`,
        onConflict: DO_NOTHING,
      }),
    ],
    { requestHash: "text" },
    sql`select request_hash from step.reclaimed union all select request_hash from step.claimed`,
  );
}

export function selectResponse(requestHash: string): Query<{ response: "text?" }> {
  return select(
    { response: "text?" },
    sql`select response from hooklane.idempotent_requests where request_hash = ${requestHash}`,
  );
}

/** Stores nothing if `tenant` has no record: its deletion, which removes the record first, has started. */
export function saveResponse(requestHash: string, response: string, tenant: string | null, ttlMs: number): Query {
  const hasRecord = tenant === null ? sql`true` : sql`exists (select 1 from hooklane.tenants where id = ${tenant})`;
  const expired = sql`select request_hash from hooklane.idempotent_requests
    where expires_at <= ${NOW} and request_hash <> ${requestHash}
    order by expires_at limit ${EXPIRED_ROWS_PER_SAVE} ${FOR_UPDATE_SKIP_LOCKED}`;
  return writeOnlyQuery([
    updateStep({
      name: "saved",
      table: "idempotent_requests",
      set: { response, tenant, expires_at: sql`${NOW} + ${ttlMs}` },
      where: sql`request_hash = ${requestHash} and ${hasRecord}`,
    }),
    deleteStep({ name: "purged", table: "idempotent_requests", where: inSubquery(sql`request_hash`, expired) }),
  ]);
}

export function deleteRequest(requestHash: string): Query {
  const where = sql`request_hash = ${requestHash} and response is null`;
  return writeOnlyQuery([deleteStep({ name: "deleted", table: "idempotent_requests", where })]);
}
