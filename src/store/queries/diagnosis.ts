import { REAL_NOW } from "../sql/expressions.ts";
import { type Query, select } from "../sql/query.ts";
import { fromDialect, sql } from "../sql/sql.ts";

export const selectClock: Query<{ now: "int" }> = select({ now: "int" }, sql`select ${REAL_NOW} as now`);

/** This connection's values of the settings that decide whether a commit is possible and durable. */
export const selectDurabilitySettings: Query<{ name: "text"; setting: "text" }> = select(
  { name: "text", setting: "text" },
  fromDialect((dialect) => dialect.durabilitySettings),
);
