import stringWidth from "string-width";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { colorize, formatTimestamp } from "./text.ts";

/** Maps each column heading to the function that returns a row's cell value. */
export type Columns<Row> = Readonly<Record<string, (row: Row) => unknown>>;

/** Caps the padding, so that one long value does not widen the column in every row. */
const MAX_COLUMN_WIDTH = 60;

function formatCell(value: unknown): string {
  if (value instanceof Date) return formatTimestamp(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(formatCell).join(", ") || "-";
  if (value === null || value === undefined) return "-";
  return escapeControlCharacters(typeof value === "object" ? JSON.stringify(value) : String(value));
}

function alignRows(rows: readonly string[][], widths: number[] = []): string[] {
  for (const cells of rows) {
    for (const [index, cell] of cells.entries()) {
      widths[index] = Math.max(widths[index] ?? 0, Math.min(stringWidth(cell), MAX_COLUMN_WIDTH));
    }
  }
  const pad = (cell: string, index: number): string =>
    cell + " ".repeat(Math.max(0, (widths[index] ?? 0) - stringWidth(cell)));
  return rows.map((cells) => cells.map(pad).join("  ").trimEnd());
}

/** Returns a function that formats successive pages of rows under a single header. */
export function createTableFormatter<Row>(columns: Columns<Row>): (rows: readonly Row[]) => string {
  const widths: number[] = [];
  return (rows) => {
    const cells = rows.map((row) => Object.values(columns).map((read) => formatCell(read(row))));
    if (widths.length > 0) return alignRows(cells, widths).join("\n");
    const [heading = "", ...lines] = alignRows([Object.keys(columns), ...cells], widths);
    return [colorize("dim", heading), ...lines].join("\n");
  };
}

export function formatTable<Row>(columns: Columns<Row>, rows: readonly Row[]): string {
  return createTableFormatter(columns)(rows);
}

/** Formats one record with one field per line. Fields without a value are omitted. */
export function formatDetails(fields: Readonly<Record<string, unknown>>): string {
  const rows = Object.entries(fields).map(([label, value]) => [label, formatCell(value)]);
  return alignRows(rows.filter(([, value]) => value !== "-")).join("\n");
}
