import type { Endpoint, EndpointField } from "../api/types.ts";
import { formatList, parseList } from "../lib/format.ts";
import type { Pair } from "../ui/pairs-field.tsx";
import { formatCondition, parseCondition } from "./conditions.ts";

export type Ordering = "none" | "all" | "key";

export type OAuth2Draft = Record<
  "tokenUrl" | "clientId" | "clientSecret" | "scopes" | "audience" | "authMethod",
  string
>;

export const EMPTY_OAUTH2: OAuth2Draft = {
  tokenUrl: "",
  clientId: "",
  clientSecret: "",
  scopes: "",
  audience: "",
  authMethod: "client_secret_basic",
};

/** The state of the endpoint form. */
export interface Draft {
  /** Without the saved user and password. */
  url: string;
  /** The redacted user and password of the saved URL. Empty if it has none, or to remove them. */
  savedUserInfo: string;
  /** `type` and the fields of that type. `null` for HTTP. A saved secret has its redacted value. */
  destination: Record<string, string> | null;
  /** A saved `clientSecret` has its redacted value. */
  oauth2: OAuth2Draft | null;
  description: string;
  externalId: string;
  /** `null` means all. */
  types: string[] | null;
  channels: string;
  headers: Pair[];
  match: Pair[];
  secret: string;
  filter: string;
  transform: string;
  /** Seconds. */
  timeout: string;
  concurrency: string;
  rateLimit: string;
  successStatuses: string;
  headerPrefixes: string;
  ordered: Ordering;
  /** `maxWait` is in seconds. */
  batch: { maxEvents: string; maxWait: string } | null;
  requireVerification: boolean;
}

/** Returns the user information of a URL, such as `user:********`, or an empty string. */
function getUserInfo(url: string): string {
  return /^[a-z]+:\/\/([^/?#]*)@/i.exec(url.trim())?.[1] ?? "";
}

/** Omits the empty values, which the server treats as absent. */
function trimValues(values: Readonly<Record<string, string | null | undefined>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, text]) => (text?.trim() ? [[name, text.trim()]] : [])),
  );
}

/** Redacted values never become editable text: a paste beside one would be saved together with it. */
export function createDraft(endpoint: Partial<Endpoint> = {}): Draft {
  const { destination = null, oauth2 = null, batch = null, ordered } = endpoint;
  // The `url` of a queue is derived from its `destination`.
  const url = destination ? "" : (endpoint.url ?? "");
  const savedUserInfo = getUserInfo(url);
  return {
    url: savedUserInfo ? url.replace(`${savedUserInfo}@`, "") : url,
    savedUserInfo,
    destination: destination && trimValues(destination),
    oauth2: oauth2 && { ...oauth2, scopes: formatList(oauth2.scopes), audience: oauth2.audience ?? "" },
    description: endpoint.description ?? "",
    externalId: endpoint.externalId ?? "",
    types: endpoint.types?.includes("*") === false ? endpoint.types : null,
    channels: formatList(endpoint.channels ?? []),
    headers: Object.entries(endpoint.headers ?? {}).map(([name, redactedValue]) => [name, "", redactedValue]),
    match: Object.entries(endpoint.match ?? {}).map(([path, value]) => [path, formatCondition(value)]),
    secret: "",
    filter: endpoint.filter ?? "",
    transform: endpoint.transform ?? "",
    timeout: String(endpoint.timeout ? endpoint.timeout / 1_000 : ""),
    concurrency: String(endpoint.concurrency ?? ""),
    rateLimit: String(endpoint.rateLimit ?? ""),
    successStatuses: endpoint.successStatuses?.join(", ") ?? "",
    headerPrefixes: formatList(endpoint.headerPrefixes ?? []),
    ordered: ordered === "key" ? "key" : ordered ? "all" : "none",
    batch: batch && { maxEvents: String(batch.maxEvents), maxWait: String(batch.maxWait / 1_000) },
    requireVerification: endpoint.requireVerification ?? false,
  };
}

function pairsToRecord<Value>(
  pairs: readonly Pair[],
  parseValue: (text: string) => Value,
): Record<string, Value> | null {
  const entries = pairs
    .filter(([name]) => name.trim())
    .map(([name, text, redactedValue = ""]) => [name.trim(), parseValue(text.trim() || redactedValue)] as const);
  const duplicate = entries.find(([name], index) => entries.findIndex(([other]) => other === name) < index);
  if (duplicate) throw new Error(`"${duplicate[0]}" is listed twice. Keep one of them.`);
  return entries.length > 0 ? Object.fromEntries(entries) : null;
}

type Fields = Partial<Record<EndpointField, unknown>>;

const parseNumber = (text: string): number | null => (text === "" ? null : Number(text));
/** Returns milliseconds. Rounding removes the floating-point error of the multiplication. */
const parseSeconds = (text: string): number | null => (text === "" ? null : Math.round(Number(text) * 1_000));
const nullIfEmpty = <Item>(items: Item[]): Item[] | null => (items.length > 0 ? items : null);

/** A queue has none of these settings, so their values in `draft` are ignored. */
function getHttpFields({ destination, savedUserInfo, oauth2, ...draft }: Draft): Fields {
  if (destination) return { oauth2: null, headers: null, successStatuses: null, requireVerification: false };
  const url = draft.url.trim();
  return {
    url: savedUserInfo && !getUserInfo(url) ? url.replace("://", () => `://${savedUserInfo}@`) : url,
    oauth2: oauth2 && { ...trimValues(oauth2), scopes: parseList(oauth2.scopes) },
    headers: pairsToRecord(draft.headers, String),
    successStatuses: nullIfEmpty(parseList(draft.successStatuses).map(Number)),
    requireVerification: draft.requireVerification,
  };
}

function draftToFields(draft: Draft): Fields {
  const { destination, batch, ordered } = draft;
  return {
    ...getHttpFields(draft),
    destination: destination && trimValues(destination),
    description: draft.description.trim() || null,
    externalId: draft.externalId.trim() || null,
    types: draft.types,
    channels: nullIfEmpty(parseList(draft.channels)),
    match: pairsToRecord(draft.match, parseCondition),
    secret: draft.secret.trim(),
    filter: draft.filter || null,
    transform: draft.transform || null,
    timeout: parseSeconds(draft.timeout),
    concurrency: parseNumber(draft.concurrency),
    rateLimit: parseNumber(draft.rateLimit),
    headerPrefixes: nullIfEmpty(parseList(draft.headerPrefixes)),
    ordered: ordered === "key" ? "key" : ordered === "all",
    batch: batch && {
      maxEvents: parseNumber(batch.maxEvents) ?? undefined,
      maxWait: parseSeconds(batch.maxWait) ?? undefined,
    },
  };
}

function isEqual(left: unknown, right: unknown): boolean {
  return JSON.stringify(left) === JSON.stringify(right);
}

/** Returns only the edited fields, so that a request never names a field that the caller may not set. */
export function diffDrafts(before: Draft, after: Draft): object {
  const areAllTypesRemoved = after.types?.length === 0 && before.types?.length !== 0;
  if (areAllTypesRemoved) throw new Error("Choose at least one event type, or all events.");
  const beforeFields: Record<string, unknown> = draftToFields(before);
  return Object.fromEntries(
    Object.entries(draftToFields(after)).filter(([field, value]) => !isEqual(value, beforeFields[field])),
  );
}

/** Applies to `remote` the removals, replacements and additions that lead from `base` to `local`. */
function mergeItems<Item>(base: Item[], local: Item[], remote: Item[], getKey: (item: Item) => string): Item[] {
  const subtract = (items: Item[], others: Item[]): Item[] =>
    items.filter((item) => !others.some((other) => isEqual(item, other)));
  const localItems = subtract(local, base);
  const editedKeys = new Set([...subtract(base, local), ...localItems].map(getKey));
  return [...remote.filter((item) => !editedKeys.has(getKey(item))), ...localItems];
}

/** Applies to `remote` the members of `local` that differ from `base`. */
function mergeMembers<Members extends object>(base: Members, local: Members, remote: Members): Members {
  const localEdits = Object.entries(local).filter(([name, value]) => !isEqual(value, base[name as keyof Members]));
  return { ...remote, ...Object.fromEntries(localEdits) };
}

/** A three-way merge of this form's edits (`local`) with a concurrent update (`remote`). Local edits take precedence. */
export function mergeDrafts(base: Draft, local: Draft, remote: Draft): Draft {
  const merged = mergeMembers(base, local, remote);
  if (base.batch && local.batch && remote.batch) merged.batch = mergeMembers(base.batch, local.batch, remote.batch);
  if (base.oauth2 && local.oauth2 && remote.oauth2)
    merged.oauth2 = mergeMembers(base.oauth2, local.oauth2, remote.oauth2);
  const hasSameType = [local, remote].every(({ destination }) => destination?.type === base.destination?.type);
  if (hasSameType && base.destination && local.destination && remote.destination)
    merged.destination = mergeMembers(base.destination, local.destination, remote.destination);
  merged.headers = mergeItems(base.headers, local.headers, remote.headers, ([name]) => name.trim().toLowerCase());
  merged.match = mergeItems(base.match, local.match, remote.match, ([path]) => path.trim());
  if (base.types && local.types && remote.types)
    merged.types = mergeItems(base.types, local.types, remote.types, String);
  return merged;
}
