import { atomicQuery, type Query } from "../sql/query.ts";
import { sql } from "../sql/sql.ts";
import { insertStep } from "../sql/steps.ts";

/** Returns the stored tag after the write. With `onConflict: "keep"`, `tag` is stored only if there is none yet. */
export function upsertEncryptionKeyTag(tag: string, onConflict: "keep" | "replace"): Query<{ tag: "text" }> {
  const upsert = insertStep({
    name: "upserted",
    table: "encryption_key_tag",
    values: { only_row: 1, tag },
    onConflict: { target: ["only_row"], set: { tag: onConflict === "keep" ? sql`existing.tag` : sql`excluded.tag` } },
    returning: ["tag"],
  });
  return atomicQuery([upsert], { tag: "text" }, sql`select tag from step.upserted`);
}
