import { type Query, select } from "../sql/query.ts";
import { sql } from "../sql/sql.ts";
import { STORED_SHARD_COUNT } from "./shard-count.ts";

export const selectIdCipherKey: Query<{ secret: "text"; shardCount: "int?" }> = select(
  { secret: "text", shardCount: "int?" },
  sql`select secret, ${STORED_SHARD_COUNT} as shard_count from hooklane.id_cipher_key`,
);
