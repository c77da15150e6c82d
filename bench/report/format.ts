import type { ContenderName } from "../contenders/contender.ts";

export const TITLES: Record<ContenderName, string> = {
  hooklane: "Hooklane",
  prisma: "on Prisma",
  drizzle: "on Drizzle",
  nestjs: "on NestJS + Prisma",
  sqlite: "on SQLite",
  mysql: "on MySQL",
  http: "over HTTP",
  "svix-api": "over the Svix API",
  "http-api-key": "Hooklane over HTTP, with an API key",
  graphile: "graphile-worker",
  "pg-boss": "pg-boss",
  bullmq: "BullMQ",
  "bullmq-pg": "BullMQ on PostgreSQL",
  "pg-boss-prisma": "pg-boss on Prisma",
};

/** Three significant digits, since runs vary by more than that. */
export function formatNumber(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

/** Markdown that is also aligned for a terminal. Columns from `firstNumericColumn` on are right-aligned. */
export function formatTable(
  header: readonly string[],
  rows: readonly (readonly string[])[],
  firstNumericColumn: number,
): string {
  const widths = header.map((title, column) =>
    Math.max(3, title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  const formatRow = (cells: readonly string[]): string => {
    const padded = widths.map((width, index) =>
      (cells[index] ?? "")[index < firstNumericColumn ? "padEnd" : "padStart"](width),
    );
    return `| ${padded.join(" | ")} |`;
  };
  const separator = widths.map((width, index) => (index < firstNumericColumn ? "-" : ":").padStart(width, "-"));
  return [header, separator, ...rows].map(formatRow).join("\n");
}
