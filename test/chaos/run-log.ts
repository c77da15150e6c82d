/** The published events, received requests and injected faults. Times are epoch milliseconds, read in one process. */
export interface RunLog {
  endpoints: ChaosEndpoint[];
  /** Indexed by event number, which is also in the body. */
  events: PublishedEvent[];
  /** In order of arrival. */
  requests: ReceivedRequest[];
  faults: Fault[];
}

export interface ChaosEndpoint {
  tenantId: string;
  /** The only event type that it subscribes to. Default: all types. */
  type?: string;
  ordered?: boolean | "key";
  batch?: { maxEvents: number; maxWait: number };
  concurrency?: number;
  rateLimit?: number;
}

export interface PublishedEvent {
  tenantId: string;
  type: string;
  orderingKey?: string;
  deliverAt?: number;
  /** Unknown if `send` failed. */
  id?: string;
  /** Whether the database has it at the end of the run. */
  committed: boolean;
  /** Whether it may have committed on a primary whose replica, promoted later, did not receive that commit. */
  mayBeLostInFailover?: boolean;
  calledAt: number;
  /** When the publisher received the commit's acknowledgement, or Infinity. */
  confirmedAt: number;
}

/** A batch has one for each of its events. */
export interface ReceivedRequest {
  /** Indexes into `RunLog.endpoints` and `RunLog.events`. */
  endpoint: number;
  event: number;
  id: string;
  /** The event's index in its batch. Undefined if the request is not a batch. */
  batchIndex?: number;
  /** The `webhook-timestamp`: the second in which the worker started it. */
  signedAtSecond: number;
  arrivedAt: number;
  /** When the response was sent, or the connection closed. */
  endedAt: number;
  accepted: boolean;
}

export type FaultKind =
  | "kill"
  | "freeze"
  | "restart"
  | "crash"
  | "disconnect"
  | "failover"
  | "clock-forward"
  | "clock-back"
  | "wrong-key"
  | "node-crash"
  | "node-freeze"
  | "schema-move";

export interface Fault {
  kind: FaultKind;
  from: number;
  to: number;
}

/** Has a higher resolution than `Date.now()`, so that no two steps have the same time. */
export function getCurrentTime(): number {
  return performance.timeOrigin + performance.now();
}

export function isSubscribed(endpoint: ChaosEndpoint, event: PublishedEvent): boolean {
  return endpoint.tenantId === event.tenantId && (endpoint.type ?? event.type) === event.type;
}

export function isClockStep(kind: FaultKind): boolean {
  return kind === "clock-forward" || kind === "clock-back";
}

export function isNodeFault(kind: FaultKind): boolean {
  return kind === "node-crash" || kind === "node-freeze";
}
