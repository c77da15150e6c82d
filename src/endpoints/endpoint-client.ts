import { getErrorMessage } from "../api/errors.ts";
import type { Config } from "../config/config.ts";
import { decodeSecret } from "../crypto/secret.ts";
import { getSignatureHeaderNames, type SignatureHeaderNames } from "../crypto/signature-headers.ts";
import { combineSigners, createEd25519Signer, createHmacSigner, type Signer } from "../crypto/signer.ts";
import type {
  DestinationSettings,
  Message,
  QueueSettings,
  Sender,
  SenderFactory,
  SendResult,
} from "../destinations/destination.ts";
import type { Credentials, Settings, StoredDestination } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";
import { mapCredentials } from "./credentials.ts";

/** A body of up to this size stays in memory until the request ends: releasing it earlier costs more than it saves. */
const MAX_RETAINED_BODY_BYTES = 8_192;

/** This process lacks a key or function that an endpoint needs. The message completes "It is held because …". */
export class MissingDependencyError extends Error {}

export interface SendRequest extends Pick<Message, "timeoutMs" | "isTest" | "tenant" | "deliveryId" | "orderingKey"> {
  eventId: string;
  /** The client keeps no reference to this string. */
  body: string;
  /** The time, in epoch milliseconds, that decides which rotated secrets still sign. */
  secretsValidAt: number;
  /** The value of `webhook-challenge`, for endpoint verification. */
  challenge?: string;
  /** Called at most once, before the result, if the memory of a large body has been freed. */
  onBodyReleased?: () => void;
}

type SignerSelector = (secretsValidAt: number) => Signer;

/** Bypasses Node's buffer pool, in which one slow request would retain a whole slab. */
function encodeBody(text: string): Buffer<ArrayBuffer> {
  const body = Buffer.allocUnsafeSlow(Buffer.byteLength(text));
  body.write(text);
  return body;
}

/** Detaching frees the memory even though the client library still references `body` until the response. */
function createBodyReleaser(body: Buffer<ArrayBuffer>, onBodyReleased: (() => void) | undefined): () => void {
  return () => {
    body.buffer.transfer(0);
    onBodyReleased?.();
  };
}

/** Signs and sends the requests of one endpoint revision. */
export class EndpointClient {
  readonly #sender: Sender;
  readonly #selectSigner: SignerSelector;
  readonly #headerNames: readonly SignatureHeaderNames[];

  constructor(sender: Sender, selectSigner: SignerSelector, headerNames: readonly SignatureHeaderNames[]) {
    this.#sender = sender;
    this.#selectSigner = selectSigner;
    this.#headerNames = headerNames;
  }

  /** Calls `onResult` exactly once, never synchronously, and no later than `request.timeoutMs`. Never throws. */
  send(request: SendRequest, onResult: (result: SendResult) => void): void {
    const { eventId, timeoutMs, isTest, tenant, deliveryId, orderingKey, challenge } = request;
    const body = encodeBody(request.body);
    const timestamp = String(Math.floor(Date.now() / 1_000));
    const signature = this.#selectSigner(request.secretsValidAt)(eventId, timestamp, body);
    const headers: string[] = [];
    for (const [idName, timestampName, signatureName] of this.#headerNames) {
      headers.push(idName, eventId, timestampName, timestamp, signatureName, signature);
    }
    if (challenge !== undefined) headers.push("webhook-challenge", challenge);
    const onBodyReleased =
      body.length > MAX_RETAINED_BODY_BYTES ? createBodyReleaser(body, request.onBodyReleased) : undefined;
    this.#sender.send({ headers, body, timeoutMs, isTest, tenant, deliveryId, orderingKey, onBodyReleased }, onResult);
  }
}

/** Rejects with `MissingDependencyError`. In the result, each `sealed` field contains the plaintext. */
export async function decryptCredentials({ secretCipher }: Context, encrypted: Credentials): Promise<Credentials> {
  try {
    const decrypted = await mapCredentials(encrypted, (value) => secretCipher.decrypt(value));
    // A vault can return a string that is not a valid secret.
    for (const secret of decrypted.secrets) decodeSecret(secret.sealed);
    return decrypted;
  } catch (cause) {
    const reason = getErrorMessage(cause).replace(/\p{Cc}/gu, " ");
    throw new MissingDependencyError(`the worker cannot decrypt the endpoint's secrets (${reason})`, { cause });
  }
}

export interface EndpointClientOptions extends Pick<DestinationSettings, "successStatuses" | "retryStatuses"> {
  endpointId: string;
  settings: Pick<Settings, "url" | "signing" | "headerPrefixes" | "oauth2" | "destination">;
  /** From `decryptCredentials`. */
  credentials: Credentials;
}

function createSignerSelector(
  { endpointId, settings, credentials: { secrets } }: EndpointClientOptions,
  { signingKeys }: Config,
): SignerSelector {
  if (settings.signing === "v2a") {
    if (signingKeys.length === 0) throw new MissingDependencyError("the worker has no signingKeys for v2a");
    const signer = createEd25519Signer(signingKeys, endpointId);
    return () => signer;
  }
  const current = createHmacSigner(secrets.slice(0, 1).map(({ sealed }) => sealed));
  if (secrets.length === 1) return () => current;
  const previous = secrets
    .slice(1)
    .map(({ sealed, until }) => ({ sign: createHmacSigner([sealed]), until: until ?? 0 }));
  return (validAt) =>
    combineSigners([current, ...previous.filter(({ until }) => until > validAt).map(({ sign }) => sign)]);
}

async function loadQueueSettings(
  { endpointId, credentials }: EndpointClientOptions,
  { type, values }: StoredDestination,
  { destinations }: Config,
): Promise<QueueSettings> {
  const destination = destinations.get(type);
  if (!destination) throw new MissingDependencyError(`the destination "${type}" is not registered in the worker`);
  const connect = await Promise.try(() => destination.load()).catch((cause) => {
    const packageName = /Cannot find (?:package|module) '(@?\w[^']*)'/.exec(getErrorMessage(cause))?.[1];
    const reason = packageName ? `the package ${packageName} is not installed` : "its client library failed to load";
    throw new MissingDependencyError(`the worker cannot use the destination "${type}": ${reason}`, { cause });
  });
  return { endpointId, destination, connect, values: { ...values, ...credentials.destination } };
}

/** Rejects with `MissingDependencyError` if `config` lacks the endpoint's signing key or destination. */
export async function createEndpointClient(
  senders: SenderFactory,
  options: EndpointClientOptions,
  config: Config,
): Promise<EndpointClient> {
  const selectSigner = createSignerSelector(options, config);
  const { login, headers, clientCertificate, clientSecret = "" } = options.credentials;
  const { oauth2, destination } = options.settings;
  const headerNames = (options.settings.headerPrefixes ?? config.headerPrefixes).map(getSignatureHeaderNames);
  // The instance's `headerPrefixes` can have changed since the custom headers were saved.
  const customHeaders = Object.entries(headers).filter(([name]) => !headerNames.some((names) => names.includes(name)));
  const sender = await senders.createSender({
    url: options.settings.url,
    login,
    customHeaders: Object.fromEntries(customHeaders),
    clientCertificate: clientCertificate === null ? undefined : JSON.parse(clientCertificate),
    successStatuses: options.successStatuses,
    retryStatuses: options.retryStatuses,
    oauth2: oauth2 ? { ...oauth2, clientSecret, endpointId: options.endpointId } : undefined,
    queue: destination ? await loadQueueSettings(options, destination, config) : undefined,
  });
  return new EndpointClient(sender, selectSigner, headerNames);
}
