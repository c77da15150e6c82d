import { fromDialect, raw, type Sql, sql } from "../sql/sql.ts";

// `outbox.stream` is a tenant's name, or one of these two. No tenant's name contains a control character.

/** The column's default: endpoint revisions, and events that 0.1.0 published, which the router moves to their stream. */
export const CONTROL_STREAM = "\x01";
export const BROADCAST_STREAM = "\x02";

export function toStreamLiteral(stream: typeof CONTROL_STREAM | typeof BROADCAST_STREAM): Sql {
  return fromDialect((dialect) => dialect.controlCharacter(stream.charCodeAt(0)));
}

/** The stream of the row of `events` with this alias. */
export function getEventStream(alias: string): Sql {
  const event = raw(alias);
  return sql`case when ${event}.broadcast = 1 then ${toStreamLiteral(BROADCAST_STREAM)} else ${event}.tenant end`;
}
