/** Milliseconds, or a string such as `"250ms"`, `"30s"`, `"5m"`, `"2h"` or `"7d"`. */
export type Duration = number | string;

/** A `Date`, epoch milliseconds, or an ISO 8601 date or time. A time must include its UTC offset. */
export type Instant = Date | number | string;

export interface Page<Item> {
  items: Item[];
  /** Pass as `cursor` for the next page. `null` on the last page. */
  nextCursor: string | null;
}

export interface PageQuery {
  /** 1 to 1,000. Default 50. */
  limit?: number;
  cursor?: string | null;
}

export interface TimeRange {
  /** Inclusive. */
  since?: Instant;
  /** Exclusive. */
  until?: Instant;
}

export interface TenantFilter {
  /** Omit to select every tenant; `null` means "without a tenant". Empty or `undefined` is an error. */
  tenantId?: string | null;
}

export interface TransactionOption {
  /** An open transaction of your database library. The change commits or rolls back with it. `undefined` or `null` is an error. */
  tx?: object;
}

export interface ReasonOption {
  /** Free text that is stored with the change and shown in the history. */
  reason?: string;
}
