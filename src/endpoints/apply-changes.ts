import type * as z from "zod/mini";
import { createFieldError } from "../api/errors.ts";
import { getSignatureHeaderNames } from "../crypto/signature-headers.ts";
import type { Revision, Settings } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";
import { copyMetadata } from "../validation/stored-json.ts";
import { encryptHeaders, encryptUrlCredentials } from "./credentials.ts";
import { applyDestinationChange, assertFitsDestination, assertOneAddress } from "./destination-settings.ts";
import type { endpointChanges } from "./input.ts";
import { applyOAuth2Change, assertNoOAuth2Conflict } from "./oauth2-settings.ts";

export type Changes = z.output<typeof endpointChanges>;

/** The default value of every field. `null` in an update resets a field to its value here. */
export const DEFAULT_REVISION: Revision = {
  state: "active",
  subscription: { types: ["*"], channels: [], match: null },
  settings: {
    url: "",
    shownUrl: "",
    credentials: { secrets: [], login: null, headers: {}, clientCertificate: null },
    revocations: 0,
    restarts: 0,
    signing: "v1",
    headerPrefixes: null,
    filter: null,
    transform: null,
    retry: null,
    timeout: null,
    successStatuses: [],
    concurrency: null,
    rateLimit: null,
    ordered: false,
    batch: null,
    requireVerification: false,
    verified: false,
    externalId: null,
    description: null,
    metadata: null,
    stateCause: null,
    stateReason: null,
    stateChangedAt: null,
  },
};

function mergeFields<Fields extends object>(
  previous: Fields,
  defaults: Fields,
  changes: { [Key in keyof Fields]?: Fields[Key] | null },
): Fields {
  const supplied = Object.entries(changes).filter(([, value]) => value !== undefined);
  return {
    ...previous,
    ...Object.fromEntries(supplied.map(([key, value]) => [key, value ?? defaults[key as keyof Fields]])),
  };
}

function resolveRegisteredName<Fn>(
  field: "filter" | "transform",
  supplied: string | Fn | null | undefined,
  registry: ReadonlyMap<string, Fn>,
): string | null | undefined {
  if (supplied === undefined || supplied === null) return supplied as null | undefined;
  const [name] = [...registry].find((entry) => entry.includes(supplied)) ?? [];
  if (name !== undefined) return name;
  const example = JSON.stringify(typeof supplied === "string" ? supplied : "mine");
  throw createFieldError("NOT_REGISTERED", {
    path: field,
    reason: "not_registered",
    message:
      `${field} is not registered. A function cannot be stored, so every process registers it by name: ` +
      `createHooklane({ ${field}s: { ${example}: (event) => … } }). Then set the endpoint's ${field} to ${example}.`,
  });
}

function assertNoHeaderConflict({ config }: Context, settings: Settings, changes: Changes): void {
  if (changes.headers === undefined && changes.headerPrefixes === undefined) return;
  const headers = changes.headers === undefined ? settings.credentials.headers : (changes.headers ?? {});
  const signatureHeaders = (settings.headerPrefixes ?? config.headerPrefixes).flatMap(getSignatureHeaderNames);
  const name = signatureHeaders.find((candidate) => Object.hasOwn(headers, candidate));
  if (name === undefined) return;
  throw createFieldError("INVALID_INPUT", {
    path: changes.headers === undefined ? "headerPrefixes" : `headers.${name}`,
    reason: "reserved",
    message: `The custom header ${name} is also a signature header under headerPrefixes. Remove one of them.`,
  });
}

async function applyCredentialChanges(context: Context, previous: Settings, changes: Changes): Promise<Settings> {
  const credentials = { ...previous.credentials };
  let settings = { ...previous, credentials };
  if (changes.destination === null) {
    settings.destination = null;
    credentials.destination = undefined;
  }
  if (changes.url !== undefined && !changes.destination && !settings.destination) {
    const { url, shownUrl, login } = await encryptUrlCredentials(
      context,
      changes.url,
      previous.url && !previous.destination ? previous : undefined,
    );
    Object.assign(settings, { url, shownUrl });
    credentials.login = login;
    if (previous.url && url !== previous.url)
      Object.assign(settings, { verified: false, restarts: previous.restarts + 1 });
  }
  if (changes.headers !== undefined) {
    credentials.headers = await encryptHeaders(context, changes.headers ?? {}, credentials.headers);
  }
  if (changes.clientCertificate !== undefined) {
    credentials.clientCertificate =
      changes.clientCertificate && (await context.secretCipher.encrypt(JSON.stringify(changes.clientCertificate)));
  }
  if (changes.oauth2 !== undefined) settings = await applyOAuth2Change(context, settings, changes.oauth2);
  if (changes.destination) settings = await applyDestinationChange(context, settings, changes.destination);
  assertFitsDestination(context.config, settings);
  assertNoOAuth2Conflict(settings);
  return settings;
}

export async function applyChanges(context: Context, previous: Revision, changes: Changes): Promise<Revision> {
  const { filters, transforms, signingKeys } = context.config;
  const {
    url: _url,
    headers: _headers,
    clientCertificate: _certificate,
    oauth2: _oauth2,
    destination: _destination,
    types,
    channels,
    match,
    ...otherFields
  } = changes;
  assertOneAddress(previous.settings, changes);
  if (otherFields.signing === "v2a" && signingKeys.length === 0) {
    const message = 'signing "v2a" needs an Ed25519 key in the signingKeys option.';
    throw createFieldError("INVALID_INPUT", { path: "signing", reason: "invalid_value", message });
  }
  const settings = mergeFields(previous.settings, DEFAULT_REVISION.settings, {
    ...otherFields,
    filter: resolveRegisteredName("filter", otherFields.filter, filters),
    transform: resolveRegisteredName("transform", otherFields.transform, transforms),
    metadata: otherFields.metadata && copyMetadata(otherFields.metadata, "endpoint"),
  });
  assertNoHeaderConflict(context, settings, changes);
  return {
    state: previous.state,
    subscription: mergeFields(previous.subscription, DEFAULT_REVISION.subscription, { types, channels, match }),
    settings: await applyCredentialChanges(context, settings, changes),
  };
}
