import type { HostRow } from "../bridges/bridge.ts";
import type { Shape } from "./shape.ts";

/** JSON text cannot contain this character, and every other stored string is validated or sanitized to exclude it. */
export const SEPARATOR = "\x1f";

type RowDecoder = (row: HostRow) => object;

/** Each row starts as a copy of `emptyRow`: V8 turns an object that gets many keys one by one into a hash table. */
function getRowLayout(columns: Shape): { emptyRow: object; fields: { key: string; isNumber: boolean }[] } {
  const entries = Object.entries(columns);
  return {
    emptyRow: Object.fromEntries(entries.map(([key, type]) => [key, type === "text" ? "" : null])),
    fields: entries.map(([key, type]) => ({ key, isNumber: type.startsWith("int") })),
  };
}

/** Converts a row with the columns `c0`, `c1` and so on into an object with the keys and types of `columns`. */
export function createRowDecoder(columns: Shape): RowDecoder {
  const { emptyRow, fields } = getRowLayout(columns);
  const sources = fields.map((field, index) => ({ ...field, source: `c${index}` }));
  return (row) => {
    const decoded: Record<string, unknown> = { ...emptyRow };
    for (const { key, isNumber, source } of sources) {
      const value = row[source];
      decoded[key] = isNumber && value !== null ? Number(value) : value;
    }
    return decoded;
  };
}

/** A slice keeps its whole source string alive, so an event id would retain the body in the last column. */
function copyString(slice: string): string {
  return ` ${slice}`.slice(1);
}

/** Decodes rows whose values are joined by `SEPARATOR` in `c0`. An empty value is null, unless its column is `text`. */
export function createJoinedRowDecoder(columns: Shape): RowDecoder {
  const { emptyRow, fields } = getRowLayout(columns);
  return (row) => {
    const text = row.c0 as string;
    const decoded: Record<string, unknown> = { ...emptyRow };
    let start = 0;
    for (const { key, isNumber } of fields) {
      const separatorIndex = text.indexOf(SEPARATOR, start);
      const end = separatorIndex === -1 ? text.length : separatorIndex;
      if (end > start) {
        const value = text.slice(start, end);
        decoded[key] = isNumber ? Number(value) : separatorIndex === -1 ? value : copyString(value);
      }
      start = end + 1;
    }
    return decoded;
  };
}
