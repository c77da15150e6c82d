import { ENDPOINT_CONFIG_COLUMNS, REVISION_COLUMNS } from "../../domain/revision.ts";
import { indexJoin, inSubquery } from "../sql/expressions.ts";
import { input, valueList } from "../sql/inputs.ts";
import { atomicQuery, type Query, routine, select } from "../sql/query.ts";
import { sql } from "../sql/sql.ts";
import { updateStep } from "../sql/steps.ts";

const STORED_REVISION = { seq: "int", ...REVISION_COLUMNS } as const;

export function selectRevisions(seqs: readonly number[]): Query<typeof STORED_REVISION> {
  return select(
    STORED_REVISION,
    sql`select seq, state, subscription, settings from hooklane.revisions where ${inSubquery(sql`seq`, valueList("int", seqs))}`,
  );
}

/** Reads the columns of these revisions that a worker needs to send requests. */
export const readEndpointConfigs = routine<{ requested: readonly { seq: number }[] }>("read_endpoint_configs")((arg) =>
  atomicQuery(
    [arg.input("requested", { seq: "int" })],
    ENDPOINT_CONFIG_COLUMNS,
    sql`select r.seq as revision, e.id as endpoint_id, r.state, r.settings
        from step.requested q ${indexJoin("revisions", "r", sql`r.seq = q.seq`)} ${indexJoin("endpoints", "e", sql`e.key = r.endpoint_key`)}`,
  ),
);

export function selectSettingsAfter(seq: number, limit: number): Query<{ seq: "int"; settings: "text" }> {
  return select(
    { seq: "int", settings: "text" },
    sql`select seq, settings from hooklane.revisions where seq > ${seq} order by seq limit ${limit}`,
  );
}

/** Skips a revision whose settings differ from `expectedSettings`, as they do once its endpoint is deleted. */
export function replaceSettings(
  changes: readonly { targetSeq: number; expectedSettings: string; nextSettings: string }[],
): Query<{ seq: "int" }> {
  return atomicQuery(
    [
      input("changes", { targetSeq: "int", expectedSettings: "text", nextSettings: "text" }, changes),
      updateStep({
        name: "replaced",
        table: "revisions",
        set: { settings: sql`next_settings` },
        from: "changes",
        where: sql`seq = target_seq and settings = expected_settings and ${inSubquery(sql`seq`, sql`select target_seq from step.changes`)}`,
        returning: ["seq"],
      }),
    ],
    { seq: "int" },
    sql`select seq from step.replaced`,
  );
}
