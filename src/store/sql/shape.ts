import type { ScalarType } from "./sql.ts";

/** A trailing `?` allows null. */
export type ColumnType = ScalarType | `${ScalarType}?`;

/** The columns of a row. A key such as `eventSeq` is the column `event_seq`. */
export type Shape = Readonly<Record<string, ColumnType>>;

interface Values {
  int: number;
  "int?": number | null;
  text: string;
  "text?": string | null;
  uuid: string;
  "uuid?": string | null;
}

export type RowOf<Columns extends Shape> = { -readonly [Key in keyof Columns]: Values[Columns[Key]] };

export function toColumnName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

export function getScalarType(type: ColumnType): ScalarType {
  return type.replace("?", "") as ScalarType;
}
