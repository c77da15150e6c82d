import { type Logger, pino } from "pino";
import type { Hooklane } from "../../api/hooklane.ts";
import type { DeliveryNotice } from "../../api/notices.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { summarizeError } from "../errors.ts";
import { print } from "../terminal/output.ts";
import { type Color, colorize, formatTimeOfDay, redactSecrets, toJson } from "../terminal/text.ts";

export type Log = Logger;

export interface LogFlags {
  logLevel: string;
  json?: boolean;
}

const COLORS: Readonly<Record<string, Color>> = { info: "green", warn: "yellow", error: "red" };

function formatPlainLine({ time, level, msg, ...fields }: Record<string, unknown>): string {
  const pairs = Object.entries(fields).map(([name, value]) => ` ${name}=${toJson(value)}`);
  const label = colorize(COLORS[String(level)] ?? "dim", String(level).padEnd(5));
  const clock = formatTimeOfDay(new Date(String(time)));
  return `${clock} ${label} ${escapeControlCharacters(String(msg))}${colorize("dim", pairs.join(""))}`;
}

/** Logs JSON lines to standard output, or plain text if that is a terminal. */
export function createLog({ logLevel, json }: LogFlags): Log {
  const plain = process.stdout.isTTY && !json;
  return pino(
    {
      level: logLevel,
      ...(plain && { base: null }),
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      // A driver's error includes the statement's parameters, which contain bodies and encrypted secrets.
      serializers: { error: summarizeError, err: summarizeError },
    },
    {
      write(line) {
        const redacted = redactSecrets(line.trimEnd());
        print(plain ? formatPlainLine(JSON.parse(redacted)) : escapeControlCharacters(redacted));
      },
    },
  );
}

/** Omits the URL and the body: a receiver's path often contains a secret. */
function getLogFields({ deliveryId, eventId, endpointId, tenantId, attempts, attempt }: DeliveryNotice): object {
  const result = attempt && { status: attempt.responseStatus, failure: attempt.failureKind ?? undefined };
  return { deliveryId, eventId, endpointId, tenantId, attempts, ...result, latencyMs: attempt?.latencyMs };
}

const DELIVERY_LINES = [
  ["delivery.delivered", "debug", "Delivered"],
  ["delivery.retry_scheduled", "info", "An attempt failed, and will be retried"],
  ["delivery.failed", "warn", "A delivery failed permanently"],
  ["delivery.expired", "warn", "A delivery expired"],
] as const;

const ENDPOINT_LINES = [
  ["endpoint.degraded", "info", "An endpoint is failing"],
  ["endpoint.opened", "warn", "An endpoint's breaker opened, so its deliveries are held"],
  ["endpoint.recovered", "info", "An endpoint recovered"],
  ["endpoint.disabled", "warn", "An endpoint was disabled"],
] as const;

export function logNotices(hooks: Hooklane, log: Log): void {
  for (const [name, level, message] of DELIVERY_LINES) {
    if (log.isLevelEnabled(level))
      hooks.on(name, (notice) => log[level]({ notice: name, ...getLogFields(notice) }, message));
  }
  for (const [name, level, message] of ENDPOINT_LINES) {
    hooks.on(name, ({ url: _url, ...fields }) => log[level]({ notice: name, ...fields }, message));
  }
}
