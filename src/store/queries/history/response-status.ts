import type { ResponseStatusFilter } from "../../../api/deliveries.ts";
import { IS_NOT_2XX, RESPONSE_STATUS_KEY } from "../../schema/version-2/response-status-index.ts";
import { type Query, select } from "../../sql/query.ts";
import { raw, sql } from "../../sql/sql.ts";
import { hideFromPlanner } from "./index-scan.ts";

function getKeyRange(filter: ResponseStatusFilter): [min: number, max: number] {
  if (filter === "none") return [1000, 1000];
  if (typeof filter === "number") return [filter, filter];
  const min = Number.parseInt(filter, 10) * 100;
  return [min, min + 99];
}

/** Selects the deliveries of up to `limit` attempts with this response status. Null for a status that is not indexed. */
export function selectDeliveryIdsByResponse(
  filter: ResponseStatusFilter,
  limit: number,
): Query<{ deliveryId: "int" }> | null {
  const [min, max] = getKeyRange(filter);
  if (min < 300) return null;
  const key = raw(RESPONSE_STATUS_KEY);
  return select(
    { deliveryId: "int" },
    sql`select delivery_id from hooklane.attempts
        where ${key} between ${hideFromPlanner(min)} and ${hideFromPlanner(max)} and ${raw(IS_NOT_2XX)}
        order by ${key} limit ${limit}`,
  );
}
