export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const EMPTY_VALUE = "–";

const numberFormat = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const compactNumberFormat = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const dateTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const formatNumber = (value: number): string => numberFormat.format(value);
export const formatCompactNumber = (value: number): string => compactNumberFormat.format(value);
export const formatDateTime = (iso: string): string => dateTimeFormat.format(new Date(iso));

export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

/** Rounds down, so that 100% is displayed only when `fraction` is 1. */
export function formatPercent(fraction: number | null): string {
  return fraction === null ? EMPTY_VALUE : `${formatNumber(Math.floor(fraction * 1_000 + 1e-9) / 10)}%`;
}

export function formatLatency(ms: number | null): string {
  if (ms === null) return EMPTY_VALUE;
  return ms < 1_000 ? `${Math.round(ms)} ms` : `${formatNumber(ms / 1_000)} s`;
}

export function formatDuration(ms: number): string {
  if (ms < MINUTE) return `${Math.floor(ms / 1_000)} s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min`;
  return ms < 2 * DAY ? `${Math.floor(ms / HOUR)} h` : `${Math.floor(ms / DAY)} days`;
}

export function formatRelative(iso: string, now: number): string {
  const offsetMs = Date.parse(iso) - now;
  if (Math.abs(offsetMs) < 2_000) return "now";
  return offsetMs > 0 ? `in ${formatDuration(offsetMs)}` : `${formatDuration(-offsetMs)} ago`;
}

/** Formats the result of a count that stops at a limit. */
export function formatLimitedCount(
  { count, hasMore }: { count: number; hasMore: boolean },
  singular: string,
  plural?: string,
): string {
  return `${hasMore ? "More than " : ""}${formatCount(count, singular, plural)}`;
}

/** Converts `queueUrl` to "queue URL". */
export function splitCamelCase(name: string): string {
  return name
    .replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/\b(url|id)\b/g, (word) => word.toUpperCase());
}

export function stripScheme(url: string): string {
  return url.replace(/^https?:\/\//, "");
}

/** Splits at commas, semicolons and whitespace, except inside double quotes. It also accepts a JSON array. */
export function parseList(text: string): string[] {
  const content = text.trim().replace(/^\[(\s*".*"\s*)\]$/s, "$1");
  const items = content.matchAll(/"((?:[^"\\]|\\.)*)"|[^\s,;]+/g);
  return [...new Set(Array.from(items, ([item, quoted]) => quoted?.replace(/\\(.)/g, "$1") ?? item))].filter(Boolean);
}

/** The inverse of `parseList`. */
export function formatList(items: readonly string[]): string {
  return items.map((item) => (/[\s,;"[]/.test(item) ? JSON.stringify(item) : item)).join(", ");
}
