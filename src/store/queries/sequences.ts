import { SEQUENCES } from "../sql/expressions.ts";
import { type Query, select } from "../sql/query.ts";
import { fromDialect, sql } from "../sql/sql.ts";

export const selectLaggingSequences: Query<{ name: "text"; lastValue: "int"; maxKey: "int" }> = select(
  { name: "text", lastValue: "int", maxKey: "int" },
  fromDialect((dialect) => dialect.selectLaggingSequences(SEQUENCES)),
);

export const repairSequences: Query<{ repairedCount: "int" }> = select(
  { repairedCount: "int" },
  sql`select ${fromDialect((dialect) => dialect.repairSequences(SEQUENCES))} as repaired_count`,
);
