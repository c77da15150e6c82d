import type { EndpointChanges } from "hooklane";
import type { Storage } from "../harness/services.ts";
import type { Target } from "../receiver/targets.ts";

export const PEERS = ["graphile", "pg-boss", "bullmq", "bullmq-pg", "pg-boss-prisma"] as const;

/** Hooklane on a database URL, followed by its other drivers and interfaces. */
export const INTERFACES = [
  "hooklane",
  "prisma",
  "drizzle",
  "nestjs",
  "sqlite",
  "mysql",
  "http",
  "svix-api",
  "http-api-key",
] as const;

export type PeerName = (typeof PEERS)[number];
export type ContenderName = PeerName | (typeof INTERFACES)[number];

export function isPeer(name: ContenderName): name is PeerName {
  return PEERS.some((peer) => peer === name);
}

/** What a peer is tuned for. Hooklane ignores it, and always runs on its defaults. */
export type Tuning = "throughput" | "latency" | "isolation" | "unreliable receivers";

export interface Setup extends Storage {
  tuning: Tuning;
  /** The number of requests that a peer may have in flight, instead of its default for `tuning`. */
  inFlight?: number;
  /** The certificate of an HTTPS receiver. */
  ca?: string;
}

export interface OrderEvent {
  tenantId: string;
  type: string;
  data: Record<string, unknown>;
  /** Only for Hooklane. */
  orderingKey?: string;
}

export interface Sender {
  /** Returns the endpoint ids. Peers ignore `settings`. */
  addEndpoints(targets: readonly Target[], settings?: EndpointChanges): Promise<string[]>;
  /** Returns the `webhook-id`. */
  send(event: OrderEvent): Promise<string>;
  sendMany(events: readonly OrderEvent[]): Promise<unknown>;
  /** Commits the event together with a row in `orders`, on one of `APPLICATION_CONNECTIONS`. */
  sendWithOrder?(event: OrderEvent): Promise<unknown>;
  /** Publishes in a transaction of the caller. Only for peers. */
  sendInTransaction?(event: OrderEvent, tx: object): Promise<unknown>;
  /** Updates the table statistics, for a contender whose query plans depend on them. */
  analyze?(): Promise<unknown>;
  start(): Promise<unknown>;
}
