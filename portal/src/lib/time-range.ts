import { DAY, HOUR, MINUTE } from "./format.ts";

/** A named period, or `range: "custom"` with local dates (`2027-01-31`) and optional times (`09:00`). */
export interface TimeRange {
  range?: string;
  from?: string;
  fromTime?: string;
  to?: string;
  toTime?: string;
}

/** ISO 8601 instants. As in the API, `until` is exclusive. */
export interface Bounds {
  since?: string | undefined;
  until?: string | undefined;
}

export const PERIODS = [
  { name: "1h", label: "hour", durationMs: HOUR },
  { name: "24h", label: "24 hours", durationMs: DAY },
  { name: "7d", label: "7 days", durationMs: 7 * DAY },
  { name: "30d", label: "30 days", durationMs: 30 * DAY },
] as const;

function parseLocalTime(date: string, time: string | undefined): Date {
  return new Date(`${date}T${time || "00:00"}`);
}

/** The end includes the whole minute that `time` names, or without it the whole day. */
function parseExclusiveEnd(date: string, time: string | undefined): Date {
  const start = parseLocalTime(date, time);
  if (time) return new Date(start.getTime() + MINUTE);
  // Calendar arithmetic, because a day with a daylight-saving change does not have 24 hours.
  start.setDate(start.getDate() + 1);
  start.setHours(0);
  return start;
}

export function getRangeBounds({ range, from, fromTime, to, toTime }: TimeRange): Bounds {
  if (range === "custom") {
    return {
      since: (from && parseLocalTime(from, fromTime).toJSON()) || undefined,
      until: (to && parseExclusiveEnd(to, toTime).toJSON()) || undefined,
    };
  }
  const period = PERIODS.find(({ name }) => name === range);
  return period ? { since: new Date(Date.now() - period.durationMs).toJSON() } : {};
}

/** Returns the custom range that starts at the minute of `since` and has no end. */
export function toCustomRange(since: string): TimeRange {
  const start = new Date(since);
  const localTime = new Date(start.getTime() - start.getTimezoneOffset() * MINUTE).toJSON();
  return { range: "custom", from: localTime.slice(0, 10), fromTime: localTime.slice(11, 16) };
}
