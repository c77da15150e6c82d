import { inSubquery } from "../../sql/expressions.ts";
import { input, valueList } from "../../sql/inputs.ts";
import { type Query, select, writeOnlyQuery } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { sql } from "../../sql/sql.ts";
import { updateStep } from "../../sql/steps.ts";

const STORED_RESPONSE = {
  deliveryId: "int",
  number: "int",
  startedAt: "int",
  failureKind: "text?",
  hiddenFrom: "text?",
} as const;

export type StoredResponse = RowOf<typeof STORED_RESPONSE>;

/** Selects the attempts of these deliveries that still have a response body. */
export function selectStoredResponses(deliveryIds: readonly number[]): Query<typeof STORED_RESPONSE> {
  return select(
    STORED_RESPONSE,
    sql`select delivery_id, number, started_at, failure_kind, hidden_from from hooklane.attempts
        where ${inSubquery(sql`delivery_id`, valueList("int", deliveryIds))} and response_body is not null`,
  );
}

/** `purgedView` is `delivery` or `attempts`, or null if the response is purged from both views. */
const RESPONSE_PURGE = { targetId: "int", targetNumber: "int", purgedView: "text?" } as const;

export type ResponsePurge = RowOf<typeof RESPONSE_PURGE>;

/** Hides each response from `purgedView`, and deletes it if no view would show it any more. */
export function purgeImportedResponses(purges: readonly ResponsePurge[]): Query {
  const isKept = sql`coalesce(hidden_from, purged_view) = purged_view`;
  return writeOnlyQuery([
    input("purges", RESPONSE_PURGE, purges),
    updateStep({
      name: "purged",
      table: "attempts",
      set: {
        response_body: sql`case when ${isKept} then response_body end`,
        hidden_from: sql`case when ${isKept} then purged_view end`,
      },
      from: "purges",
      where: sql`${inSubquery(sql`delivery_id`, sql`select target_id from step.purges`)}
        and delivery_id = target_id and number = target_number`,
    }),
  ]);
}
