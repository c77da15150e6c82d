import { createHash } from "node:crypto";
import { HooklaneError } from "../../api/errors.ts";
import type { SvixImportProblem } from "../../api/importing.ts";
import { normalizeSecret } from "../../crypto/secret.ts";
import { customHeaders } from "../../destinations/http/custom-headers.ts";
import type { Revision } from "../../domain/revision.ts";
import { SVIX_ENDPOINT_SETTINGS, SVIX_ID_MEMBER } from "../../domain/svix.ts";
import { applyChanges, type Changes } from "../../endpoints/apply-changes.ts";
import { endpointChanges } from "../../endpoints/input.ts";
import { addSecret } from "../../endpoints/secrets.ts";
import { deactivate, disable, enable, resume } from "../../endpoints/state.ts";
import type { Context } from "../../runtime/context.ts";
import { parseOrThrow, safeParse } from "../../validation/parse.ts";
import { SVIX_FINGERPRINT_PREFIX } from "../endpoint-sync.ts";
import type { Feature, SourceEndpoint } from "./read-endpoint.ts";
import type { SourceApplication } from "./records.ts";

/** A setting that is not imported. With `pauses`, requests without it would be rejected or wrong. */
export interface Omission extends Pick<SvixImportProblem, "kind" | "message"> {
  pauses: boolean;
}

export interface ConvertedEndpoint {
  changes: Changes;
  secret: string;
  disabled: boolean;
  omissions: Omission[];
  fingerprint: string;
}

const PAUSE_REASON = "Imported from Svix without a setting that its requests need";

const FEATURE_OMISSIONS: Readonly<Record<Feature, Omit<Omission, "pauses">>> = {
  transformation: {
    kind: "transformation",
    message: "Its transformation is not imported. Set a transform or a filter.",
  },
  oauth: { kind: "setting_dropped", message: "Svix does not reveal its OAuth credentials. Set oauth2." },
  mtls: { kind: "setting_dropped", message: "Svix does not reveal its mTLS certificate. Set clientCertificate." },
};

function listOmissions(source: SourceEndpoint, rejectedHeaders: readonly string[]): Omission[] {
  const omissions = source.enabledFeatures.map((feature) => ({ ...FEATURE_OMISSIONS[feature], pauses: true }));
  if (source.sensitive.length > 0) {
    const message = `Svix hides the value of the header ${source.sensitive.toSorted().join(", ")}. Set it.`;
    omissions.push({ kind: "headers_hidden", message, pauses: true });
  }
  if (rejectedHeaders.length > 0) {
    const message = `The header ${rejectedHeaders.join(", ")} is reserved or invalid in Hooklane, and is not imported.`;
    omissions.push({ kind: "setting_dropped", message, pauses: true });
  }
  if (source.channelsQuery) {
    const message = "Its channelsQuery is not imported, so it matches more messages. Set channels or a filter.";
    omissions.push({ kind: "setting_dropped", message, pauses: true });
  }
  if (source.expiry) {
    const message = `Its expiry, ${source.expiry}, is not imported. Delete the endpoint at that time.`;
    omissions.push({ kind: "setting_dropped", message, pauses: false });
  }
  return omissions;
}

/** Svix returns maps and sets in no stable order, which must not change the fingerprint. */
function getSortedEntries<Value>(record: Record<string, Value>): [string, Value][] {
  return Object.entries(record).sort(([left], [right]) => (left < right ? -1 : 1));
}

function convertHeaders(source: SourceEndpoint): { headers: Record<string, string>; rejectedNames: string[] } {
  // Hooklane sends this header itself.
  const entries = getSortedEntries(source.headers).filter(
    ([name, value]) => `${name}:${value}`.toLowerCase() !== "content-type:application/json",
  );
  const isValid = (entry: [string, string]): boolean => !safeParse(customHeaders, Object.fromEntries([entry])).issues;
  return {
    headers: Object.fromEntries(entries.filter(isValid)),
    rejectedNames: entries.filter((entry) => !isValid(entry)).map(([name]) => name),
  };
}

/** Throws if Hooklane cannot store the endpoint. */
export function convertEndpoint(application: SourceApplication, source: SourceEndpoint): ConvertedEndpoint {
  if (/^wh[ps]k_/.test(source.secret)) {
    const message = "It signs with an Ed25519 key, which cannot be imported. It needs a whsec_ secret.";
    throw new HooklaneError("INVALID_SECRET", message);
  }
  const secret = normalizeSecret(source.secret);
  const { headers, rejectedNames } = convertHeaders(source);
  const fields = {
    url: source.url,
    externalId: source.uid ?? null,
    description: source.description || null,
    types: (source.eventTypes ?? source.filterTypes)?.toSorted() ?? null,
    channels: source.channels?.toSorted() ?? null,
    // An application's rate is the default of its endpoints.
    rateLimit: source.throttleRate || source.rateLimit || application.throttleRate || application.rateLimit || null,
    headers,
    metadata: { ...Object.fromEntries(getSortedEntries(source.metadata ?? {})), [SVIX_ID_MEMBER]: source.id },
  };
  const changes = parseOrThrow(endpointChanges, { ...SVIX_ENDPOINT_SETTINGS, ...fields }, "INVALID_INPUT", "endpoint");
  const omissions = listOmissions(source, rejectedNames);
  const pauses = omissions.some((omission) => omission.pauses);
  // Including the secret prevents guessing a header value or the URL's password from the hash.
  const hash = createHash("sha256")
    .update(JSON.stringify([secret, fields, source.disabled, pauses]))
    .digest("base64");
  return { changes, secret, disabled: source.disabled, omissions, fingerprint: SVIX_FINGERPRINT_PREFIX + hash };
}

function applyState(revision: Revision, { disabled, omissions }: ConvertedEndpoint, now: number): Revision {
  if (disabled) return revision.state === "disabled" ? revision : disable(revision, now, "Disabled in Svix");
  // A paused endpoint still queues its events, so none is lost while the operator restores the setting.
  if (omissions.some(({ pauses }) => pauses)) {
    return deactivate(revision, "paused", { cause: "manual", reason: PAUSE_REASON, now });
  }
  if (revision.state === "active") return revision;
  return revision.state === "paused" ? resume(revision, now) : enable(revision, now);
}

/** The URL is stored even if the network settings reject it: they can change, and each request is checked again. */
export async function toRevision(context: Context, converted: ConvertedEndpoint, current: Revision): Promise<Revision> {
  const { secretCipher } = context;
  const now = Date.now();
  const unguardedContext = { ...context, destination: { validateSettings: async () => {} } };
  let revision = await applyChanges(unguardedContext, current, converted.changes);
  const [currentSecret] = current.settings.credentials.secrets;
  if (!currentSecret || (await secretCipher.decrypt(currentSecret.sealed)) !== converted.secret) {
    // As after a rotation in Svix, the previous secret also signs for 24 hours.
    revision = addSecret(revision, await secretCipher.encrypt(converted.secret), {}, now);
  }
  return applyState(revision, converted, now);
}
