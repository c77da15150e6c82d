import { indexJoin, inSubquery } from "../sql/expressions.ts";
import { input, valueList } from "../sql/inputs.ts";
import { atomicQuery, type Query, routine, select } from "../sql/query.ts";
import type { RowOf } from "../sql/shape.ts";
import { raw, sql } from "../sql/sql.ts";
import { DO_NOTHING, insertStep, lockStep } from "../sql/steps.ts";
import { HAS_LEASE, lockLease } from "./workers.ts";

const CONTENT = {
  seq: "int",
  eventId: "uuid",
  type: "text",
  tenant: "text",
  createdAt: "int",
  envelope: "int?",
  body: "text?",
} as const;

export type StoredContent = RowOf<typeof CONTENT>;

export const readContents = routine<{ requested: readonly { seq: number }[] }>("read_contents")((arg) =>
  atomicQuery(
    [arg.input("requested", { seq: "int" })],
    CONTENT,
    sql`select seq, id as event_id, type, tenant, created_at, envelope, body from hooklane.events where ${inSubquery(sql`seq`, sql`select seq from step.requested`)}`,
  ),
);

const TRANSFORMED = { deliveryId: "int", eventId: "uuid", body: "text" } as const;
const STORED_TRANSFORMED = { deliveryId: "int", eventId: "uuid", size: "int", body: "text?" } as const;

export type TransformedBody = RowOf<typeof TRANSFORMED>;
export type StoredTransformedBody = RowOf<typeof STORED_TRANSFORMED>;

/** In the result, `body` is null if `size` exceeds `maxBytes`. */
export function selectTransformed(ids: readonly number[], maxBytes?: number): Query<typeof STORED_TRANSFORMED> {
  const body =
    maxBytes === undefined ? sql`t.body` : sql`case when octet_length(t.body) <= ${raw(maxBytes)} then t.body end`;
  return select(
    STORED_TRANSFORMED,
    sql`select t.delivery_id, e.id as event_id, octet_length(t.body) as size, ${body} as body
        from hooklane.transformed_bodies t
        ${indexJoin("deliveries", "d", sql`d.id = t.delivery_id`)}
        ${indexJoin("events", "e", sql`e.seq = d.event_seq`)}
        where ${inSubquery(sql`t.delivery_id`, valueList("int", ids))}`,
  );
}

/** Returns the ids that it stored. It skips a delivery that has a body already, is not queued, or has another event. */
export function storeTransformed(worker: number, bodies: readonly TransformedBody[]): Query<{ deliveryId: "int" }> {
  return atomicQuery(
    [
      input("bodies", TRANSFORMED, bodies),
      lockLease(worker),
      lockStep({
        name: "still_queued",
        table: "queue",
        shape: { id: "int", eventSeq: "int" },
        where: sql`${inSubquery(sql`id`, sql`select delivery_id from step.bodies`)} and ${HAS_LEASE}`,
        orderBy: "id",
        strength: "key share",
      }),
      insertStep({
        name: "stored",
        table: "transformed_bodies",
        columns: ["delivery_id", "body"],
        select: sql`select b.delivery_id, b.body from step.bodies b join step.still_queued q on q.id = b.delivery_id
          ${indexJoin("events", "e", sql`e.seq = q.event_seq`)} where e.id = b.event_id`,
        onConflict: DO_NOTHING,
        returning: ["delivery_id"],
      }),
    ],
    { deliveryId: "int" },
    sql`select delivery_id from step.stored`,
  );
}
