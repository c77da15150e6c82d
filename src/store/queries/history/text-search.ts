import { type Query, select } from "../../sql/query.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { buildKeyCondition, scanTenantEvents } from "./events.ts";
import { existsRow, scanByTime } from "./index-scan.ts";

const SEARCH_MATCHES = { deliveryId: "int?", eventSeq: "int?", isType: "int", isKey: "int" } as const;

export interface TextSearch {
  text: string;
  scope: string | undefined;
  tenant: string | undefined;
  /** A SELECT of the delivery whose id is `text`, or null if `text` cannot be an id. */
  delivery: Sql | null;
}

/** Selects what `text` identifies, with one index lookup for each possibility. */
export function selectSearchMatches({ text, scope, tenant, delivery }: TextSearch): Query<typeof SEARCH_MATCHES> {
  const eventsOfType =
    tenant === undefined
      ? scanByTime("events", { limit: 1 }, { index: "type", prefix: { type: sql`${text}` } })
      : scanTenantEvents(tenant, { limit: 1 }, [sql`e.type = ${text}`], text);
  const hasKey = buildKeyCondition({ scope, anyKey: text }) as Sql;
  const readDelivery = (column: Sql): Sql => (delivery ? sql`(select ${column} from (${delivery}) d)` : sql`null`);
  return select(
    SEARCH_MATCHES,
    sql`select ${readDelivery(sql`id`)} as delivery_id, ${readDelivery(sql`event_seq`)} as event_seq,
          cast(${existsRow(sql`from (${eventsOfType}) e`)} as integer) as is_type,
          cast(${existsRow(sql`from hooklane.events e where ${hasKey}`)} as integer) as is_key`,
  );
}
