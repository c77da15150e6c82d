import { inSubquery } from "../../sql/expressions.ts";
import { type Query, writeOnlyQuery } from "../../sql/query.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { updateStep } from "../../sql/steps.ts";
import { RESPONSE_COLUMNS } from "./deliveries.ts";

/** Clears the response of one attempt. `delivery` is a SELECT of its delivery. */
export function eraseResponse(delivery: Sql, attemptNumber: number): Query {
  const set = Object.fromEntries([...RESPONSE_COLUMNS, "error"].map((column) => [column, null]));
  const isOfDelivery = inSubquery(sql`delivery_id`, sql`select id from (${delivery}) d`);
  const where = sql`${isOfDelivery} and number = ${attemptNumber}`;
  return writeOnlyQuery([updateStep({ name: "cleared_attempt", table: "attempts", set, where })]);
}
