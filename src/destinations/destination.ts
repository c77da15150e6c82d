import type { AttemptResult } from "../api/deliveries.ts";
import type { ConnectToDestination, Destination, DestinationValues } from "../api/destinations.ts";
import type { ClientCertificate } from "../api/endpoints.ts";
import type { ResponseClass } from "../domain/retry.ts";
import type { StoredOAuth2 } from "../domain/revision.ts";

export interface OAuth2Client extends StoredOAuth2 {
  endpointId: string;
  clientSecret: string;
}

/** An endpoint's `destination`, with its registered implementation. */
export interface QueueSettings {
  endpointId: string;
  destination: Destination;
  connect: ConnectToDestination;
  values: DestinationValues;
}

/** The settings of one endpoint that a sender needs. Credentials are decrypted. */
export interface DestinationSettings {
  /** Normalized, without user and password. */
  url: string;
  /** `user:password`. */
  login: string | null;
  customHeaders: Readonly<Record<string, string>>;
  clientCertificate: ClientCertificate | undefined;
  /** Statuses that are classified as `accepted`, in addition to 2xx. */
  successStatuses: readonly number[];
  /** 4xx statuses that are classified as `retryable`. */
  retryStatuses: readonly number[];
  oauth2?: OAuth2Client;
  /** If set, the other settings do not apply. */
  queue?: QueueSettings;
}

/** Identifies the group with which a message shares limited resources: its tenant, or its lane if it has none. */
export type FairnessKey = string | number;

/** One signed request, independent of the protocol. */
export interface Message {
  /** The `webhook-*` headers, as alternating lower-case names and values. */
  headers: readonly string[];
  body: Buffer;
  timeoutMs: number;
  /** If true, the result has `requestHeaders` and `responseHeaders` even when the message is accepted. */
  isTest: boolean;
  tenant?: FairnessKey;
  /** The id of the first delivery in the message. */
  deliveryId?: number;
  /** As in `DestinationMessage`. */
  orderingKey?: string | null;
  /** Called at most once, before the result, if the sender has finished reading `body` while it awaits the response. */
  onBodyReleased?: () => void;
}

export interface SendResult extends Omit<AttemptResult, "url"> {
  responseClass: ResponseClass;
  /** The receiver asked for a lower request rate. */
  isOverloaded: boolean;
  /** The delay that the receiver requested, not yet capped. */
  retryAfterMs: number | null;
  /** `retryAfterMs` if the response applies it to the whole endpoint (429 or 503), otherwise `null`. */
  endpointRetryAfterMs: number | null;
  /** The failure is on the sender's side (proxy down, no free sockets, shutdown) and does not count as an attempt. */
  isLocalError: boolean;
  /** The receiver's `webhook-challenge-response`. */
  challengeResponse: string | null;
  /** Redacted and limited in size. `null` for an accepted message that is not a test. */
  requestHeaders: Record<string, string> | null;
  /** As `requestHeaders`, and also `null` if no response arrived. */
  responseHeaders: Record<string, string> | null;
}

/** Sends to one endpoint. It owns no resources, so it needs no closing. */
export interface Sender {
  /** Calls `onResult` exactly once, never synchronously, and no later than `message.timeoutMs`. Never throws. */
  send(message: Message, onResult: (result: SendResult) => void): void;
}

export interface UrlValidator {
  /** Rejects with a `HooklaneError` if an endpoint may not be saved with `settings`. */
  validateSettings(settings: Pick<DestinationSettings, "url">): Promise<void>;
}

/** Creates senders, and owns their connections. */
export interface SenderFactory {
  /** The first call loads the protocol's client library. */
  createSender(settings: DestinationSettings): Promise<Sender>;
  /** Ends the messages in flight with `isLocalError`, and closes every connection. */
  close(): Promise<void>;
}
