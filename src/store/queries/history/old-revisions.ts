import { indexJoin, inSubquery, NEVER } from "../../sql/expressions.ts";
import { type Query, select } from "../../sql/query.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { readStep } from "../../sql/steps.ts";
import { countStepRows, HAS_HISTORY_LOCK, type LockedQuery, withHistoryLock } from "./history-lock.ts";
import { existsRow, hideFromPlanner, type IndexScan, residualFilter, scanIndex } from "./index-scan.ts";
import { deleteRows, selectKeys } from "./removal.ts";
import { countIf } from "./stats-counters.ts";

// Conditions refer to a revision as `r` and to its endpoint as `p`. Each depends only on the endpoint's own tenant and on
// broadcasts, so a long-pending event of one tenant does not keep the old settings of another.

function existsInIndex(scan: IndexScan): Sql {
  return existsRow(sql`from (${scanIndex({ ...scan, limit: 1 })}) found`);
}

/** An imported endpoint's last revision is kept, or the next import would create the endpoint again. */
const IS_FINAL_REVISION: Sql = sql`(r.state = 'deleted'
  and not ${existsRow(sql`from hooklane.imported_endpoints i where i.endpoint_key = r.endpoint_key`)})`;

const BY_ENDPOINT_INDEX = { index: "endpoint", prefix: { endpoint_key: sql`r.endpoint_key` } };

const HAS_PREDECESSOR: Sql = existsInIndex({
  ...BY_ENDPOINT_INDEX,
  table: "revisions",
  alias: "old",
  order: ["seq"],
  bounds: [sql`old.seq < r.seq`],
});

const HAS_DELIVERIES: Sql = existsInIndex({
  ...BY_ENDPOINT_INDEX,
  table: "deliveries",
  alias: "d",
  order: ["created_at", "id"],
});

const HAS_LANE_WORK: Sql = existsRow(sql`from hooklane.lanes l
  where l.endpoint_key = r.endpoint_key and ${residualFilter([sql`coalesce(l.owner, l.due_at) is not null`])}`);

/** The router has processed `r` and everything before it, so it creates no more deliveries under an earlier revision. */
const IS_ROUTED: Sql = sql`r.seq < coalesce((select min(seq) from hooklane.outbox), ${NEVER})`;

const CAN_DELETE_ENDPOINT: Sql = sql`(${IS_FINAL_REVISION} and not ${HAS_DELIVERIES} and not ${HAS_LANE_WORK})`;

/** An event before `r` was created before `r`, within this allowance for the duration of its statement. */
const MAX_STATEMENT_MS = 3_600_000;

function hasEarlierEvent(scan: Pick<IndexScan, "index" | "prefix">, ...bounds: Sql[]): Sql {
  return existsInIndex({
    ...scan,
    table: "events",
    alias: "e",
    order: ["created_at", "seq"],
    oldestFirst: true,
    bounds: [...bounds, sql`e.created_at < r.created_at + ${MAX_STATEMENT_MS}`],
    where: [sql`e.seq < r.seq`],
  });
}

/** Whether `explain`, `recover` or a pending delivery may still read a revision before `r`. */
const NEEDS_PREDECESSORS: Sql = sql`(${hasEarlierEvent({ index: "tenant", prefix: { tenant: sql`p.tenant` } })}
  or ${hasEarlierEvent({ index: "broadcast" }, sql`e.broadcast = 1`)}
  or ${existsRow(sql`from hooklane.queue q where q.endpoint_key = r.endpoint_key and ${residualFilter([sql`q.revision < r.seq`])}`)})`;

const JOIN_ENDPOINT: Sql = indexJoin("endpoints", "p", sql`p.key = r.endpoint_key`);

const REVISION_CANDIDATE = { key: "int", createdAt: "int", hasRemovable: "int" } as const;

/** Selects the revisions after `seq`. `hasRemovable` is 1 for one that replaces a stored revision or deletes its endpoint. */
export function selectRevisionCandidates(seq: number, limit: number): Query<typeof REVISION_CANDIDATE> {
  const bounds = [sql`r.seq > ${hideFromPlanner(seq)}`];
  const revisions = scanIndex({ table: "revisions", alias: "r", order: ["seq"], oldestFirst: true, bounds, limit });
  return select(
    REVISION_CANDIDATE,
    sql`select seq as key, created_at, ${countIf(sql`${IS_FINAL_REVISION} or ${HAS_PREDECESSOR}`)} as has_removable
        from (${revisions}) r order by seq`,
  );
}

/**
 * Deletes the unneeded predecessors of `revisions`, and every row of the unused endpoints that they mark as deleted.
 * `finished` counts those of `revisions` for which nothing is left to delete later.
 */
export function deleteSuperseded(revisions: readonly { key: number }[]): LockedQuery<"finished"> {
  const removable = sql`select r.seq, r.endpoint_key, ${countIf(IS_FINAL_REVISION)} as is_final,
      ${countIf(CAN_DELETE_ENDPOINT)} as deletes_endpoint
    from hooklane.revisions r ${JOIN_ENDPOINT}
    where ${inSubquery(sql`r.seq`, selectKeys(revisions))} and ${HAS_HISTORY_LOCK}
      and ${residualFilter([IS_ROUTED, sql`(${CAN_DELETE_ENDPOINT} or not ${NEEDS_PREDECESSORS})`])}`;
  const endpointKeys = sql`select endpoint_key from step.removable where deletes_endpoint = 1`;
  const isUnneeded = residualFilter([sql`(old.seq < r.seq or r.deletes_endpoint = 1)`]);
  const unneeded = sql`select old.seq from step.removable r
    ${indexJoin("revisions", "old", sql`old.endpoint_key = r.endpoint_key and ${isUnneeded}`, "endpoint")}`;
  return withHistoryLock(
    [
      readStep("removable", { seq: "int", endpointKey: "int", isFinal: "int", deletesEndpoint: "int" }, removable),
      readStep("finished", { seq: "int" }, sql`select seq from step.removable where is_final = deletes_endpoint`),
      deleteRows("revisions", "seq", unneeded),
      deleteRows("lanes", "endpoint_key", endpointKeys),
      deleteRows("endpoints", "key", endpointKeys),
    ],
    { finished: countStepRows("finished") },
  );
}
