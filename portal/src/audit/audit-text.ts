import type { AuditEntry } from "../api/types.ts";
import { formatDateTime, splitCamelCase } from "../lib/format.ts";

const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Converts `endpoint.secret_revealed` to "Endpoint secret revealed". */
export function formatAction(action: string): string {
  return capitalize(action.replace("api_key", "API key").replace("upserted", "saved").replace(/[._]/g, " "));
}

function formatDetail(name: string, value: unknown): string {
  const label = capitalize(splitCamelCase(name));
  if (value === true) return label;
  if (typeof value === "string")
    return name.endsWith("At") ? `${label} ${formatDateTime(value)}` : `${label}: ${value}`;
  return `${label}: ${Array.isArray(value) ? value.join(", ") : JSON.stringify(value)}`;
}

/** Omits the flags that are false, and `count: 1` if the entry has a `targetId`. */
export function formatDetails({ details, targetId }: AuditEntry): string {
  return Object.entries(details)
    .filter(([name, value]) => value !== false && !(name === "count" && value === 1 && targetId !== null))
    .map(([name, value]) => formatDetail(name, value))
    .join(" · ");
}
