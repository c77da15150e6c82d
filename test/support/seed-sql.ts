import type { Dialect } from "./fixtures.ts";

/** SQL for a UUID that ends in the number `n`. */
export const NUMBERED_UUID: Record<Dialect, string> = {
  postgres: "('00000000-0000-7000-8000-' || lpad(to_hex(n), 12, '0'))::uuid",
  sqlite: "('00000000-0000-7000-8000-' || printf('%012x', n))",
  mysql: "('00000000-0000-7000-8000-' || lower(lpad(hex(n), 12, '0')))",
};

/** Returns the statements that make a sequence continue after `lastValue`. */
export function renderSequenceUpdate(dialect: Dialect, name: string, lastValue: number): string[] {
  if (dialect === "mysql") return [`alter table hooklane.${name} auto_increment = ${lastValue + 1}`];
  return dialect === "postgres" ? [`select setval('hooklane.${name}', ${lastValue})`] : [];
}
