const WEEKDAY = "(Mon|Tue|Wed|Thu|Fri|Sat|Sun)";
const TIME = String.raw`\d\d:\d\d:\d\d`;
/** The three date formats of RFC 9110. `Date.parse` alone would also accept "1.5" and "-3". */
const WITH_ZONE = new RegExp(String.raw`^${WEEKDAY}[a-z]*, \d\d[ -][A-Z][a-z]{2}[ -](\d\d){1,2} ${TIME} GMT$`);
const ASCTIME = new RegExp(String.raw`^${WEEKDAY} [A-Z][a-z]{2} [ \d]\d ${TIME} \d{4}$`);

/** Returns the delay in milliseconds from `now`, or `null` unless `header` is a number of seconds or an HTTP date. */
export function parseRetryAfter(header: string, now: number): number | null {
  const text = header.trim();
  if (/^\d+$/.test(text)) return Math.min(Number(text) * 1_000, Number.MAX_SAFE_INTEGER);
  if (!WITH_ZONE.test(text) && !ASCTIME.test(text)) return null;
  const time = Date.parse(text.endsWith("GMT") ? text : `${text} GMT`);
  return Number.isNaN(time) ? null : Math.max(0, time - now);
}
