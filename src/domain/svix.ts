import { createHash, randomUUIDv7 } from "node:crypto";
import type { Endpoint } from "../api/endpoints.ts";
import type { EventTypeInput } from "../api/event-types.ts";

// How Svix's objects are stored. The Svix API and the importer share this mapping.

/** The endpoint settings that reproduce Svix's requests: its headers, its timeout, and a retry after any non-2xx status. */
export const SVIX_ENDPOINT_SETTINGS = {
  headerPrefixes: ["webhook", "svix"],
  timeout: 30_000,
  retry: { statuses: Array.from({ length: 100 }, (_, index) => 400 + index) },
};

/** The member of an imported endpoint's `metadata` that stores its id in Svix. */
export const SVIX_ID_MEMBER = "svix:id";

const APPLICATION_ID_PREFIX = "app_";
const KSUID_EPOCH_SECONDS = 1_400_000_000;
const KSUID_LENGTH = 27;
const BASE62_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/** Returns `app_` and a KSUID, so that new and imported applications sort together by creation time. */
export function generateApplicationId(): string {
  const seconds = BigInt(Math.floor(Date.now() / 1_000) - KSUID_EPOCH_SECONDS);
  let remainder = (seconds << 128n) | BigInt(`0x${randomUUIDv7().replaceAll("-", "")}`);
  let digits = "";
  for (; digits.length < KSUID_LENGTH; remainder /= 62n) digits = BASE62_DIGITS[Number(remainder % 62n)] + digits;
  return APPLICATION_ID_PREFIX + digits;
}

export function isApplicationId(tenantId: string | null | undefined): boolean {
  return tenantId?.length === APPLICATION_ID_PREFIX.length + KSUID_LENGTH && tenantId.startsWith(APPLICATION_ID_PREFIX);
}

/** Returns the id of an imported endpoint: a version 8 UUID derived from its Svix id, which thus resolves without a table. */
export function deriveEndpointId(svixId: string): string {
  const hash = createHash("sha256").update(`svix endpoint ${svixId}`).digest("hex");
  return hash.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

/** Returns the id that an imported endpoint had in Svix, or null. */
export function getOriginalEndpointId({ id, metadata }: Pick<Endpoint, "id" | "metadata">): string | null {
  const svixId = metadata?.[SVIX_ID_MEMBER];
  return typeof svixId === "string" && deriveEndpointId(svixId) === id ? svixId : null;
}

type JsonSchema = Record<string, unknown>;

export interface SvixEventTypeFields {
  name: string;
  description: string;
  archived: boolean;
  deprecated: boolean;
  groupName: string | null;
  /** JSON Schemas by version number. */
  schemas: Record<string, JsonSchema> | null;
}

/** The fields of a Svix event type that have no column, stored as the type's `metadata`. */
export interface SvixEventTypeMetadata {
  deprecated?: boolean;
  groupName?: string;
  /** The version of the type's `schema`. Default "1". */
  schemaVersion?: string;
  olderSchemas?: Record<string, JsonSchema>;
}

/** Svix does not validate payloads, so the newest schema is stored as documentation only. */
export function toEventTypeInput(fields: SvixEventTypeFields): EventTypeInput {
  const { name, description, archived, deprecated, groupName } = fields;
  const versions = Object.entries(fields.schemas ?? {}).sort(([left], [right]) => Number(left) - Number(right));
  const [schemaVersion = "1", schema = null] = versions.pop() ?? [];
  const metadata = {
    ...(deprecated && { deprecated }),
    ...(groupName !== null && { groupName }),
    ...(schemaVersion !== "1" && { schemaVersion }),
    ...(versions.length > 0 && { olderSchemas: Object.fromEntries(versions) }),
  } satisfies SvixEventTypeMetadata;
  const example = Array.isArray(schema?.examples) ? (schema.examples[0] ?? null) : null;
  return { name, description: description || null, archived, schema, example, metadata, validate: false };
}
