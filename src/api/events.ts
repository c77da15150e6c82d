import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Duration, Instant, Page, PageQuery, ReasonOption, TenantFilter, TimeRange } from "./common.ts";

/** Event types, each with the schema of its `data`. */
export type EventSchemas = Readonly<Record<string, StandardSchemaV1>>;

/** The type that `send` accepts: a registered one under `strictEvents: true`, otherwise any string. */
export type EventType<Schemas extends EventSchemas, Strict extends boolean> = false extends Strict
  ? string
  : keyof Schemas & string;

/** `null` in any of these fields is the same as omitting it. */
export interface EventFields {
  /** If omitted, the event reaches only endpoints without a tenant. */
  tenantId?: string | null;
  /** A second event with the same tenant, type and key is not stored, and returns the first event's id. */
  idempotencyKey?: string | null;
  correlationId?: string | null;
  /** Restricts the matching endpoints. An empty list stores the event and sends nothing. */
  endpointIds?: readonly string[] | null;
  channels?: readonly string[] | null;
  /** The data subject, such as a user id, by which `erase` finds the event. */
  subject?: string | null;
  /** Time to live, counted from publishing or from `deliverAt`. Deliveries that are still pending after it expire. */
  ttl?: Duration | null;
  /** The event is not sent before this time, at most 366 days ahead. */
  deliverAt?: Instant | null;
  /** An endpoint with `ordered: "key"` gets the events that share this key in order. */
  orderingKey?: string | null;
  /** Overrides the `envelope` option. If false, the whole request body is the data. */
  envelope?: boolean | null;
}

type EventData<Schemas extends EventSchemas, Type extends string> = string extends keyof Schemas
  ? unknown
  : Type extends keyof Schemas
    ? StandardSchemaV1.InferInput<Schemas[Type]>
    : unknown;

/** Either `data`, which is sent as `{"type","timestamp","data"}`, or a complete JSON `body`, which is not wrapped. */
export type EventInput<Schemas extends EventSchemas = EventSchemas, Type extends string = string> = EventFields & {
  type: Type;
} & ({ data: EventData<Schemas, Type>; body?: null } | { body: string; data?: null });

export interface SendResult {
  /** The `webhook-id` that receivers will see. */
  id: string;
  /** True when the idempotency key matched an earlier event. */
  reused: boolean;
}

/** The argument of filters, transforms and redaction hooks. */
export interface EventContent {
  id: string;
  type: string;
  tenantId: string | null;
  /** The body's `data` member if the body is an envelope of this event, otherwise the whole body. */
  data: unknown;
}

export interface EventRecord {
  id: string;
  type: string;
  tenantId: string | null;
  broadcast: boolean;
  idempotencyKey: string | null;
  correlationId: string | null;
  subject: string | null;
  channels: string[];
  /** `null` if the event was not restricted to particular endpoints. */
  endpointIds: string[] | null;
  createdAt: Date;
  expiresAt: Date | null;
  deliverAt: Date | null;
  orderingKey: string | null;
  /** When `events.cancel` was called. */
  cancelledAt: Date | null;
  /** When retention or `erase` removed the body. */
  purgedAt: Date | null;
}

export interface EventWithBody extends EventRecord {
  /** The exact text that is signed and sent. `null` once purged. */
  body: string | null;
  /** True if the event's data is the `data` member of `body`, false if it is all of `body`. `null` once purged. */
  envelope: boolean | null;
}

export interface EventQuery extends PageQuery, TimeRange, TenantFilter {
  type?: string;
  /** Events that have a delivery to this endpoint. */
  endpointId?: string;
  correlationId?: string;
  idempotencyKey?: string;
  /** An event id, delivery id, idempotency key, correlation id or event type. */
  search?: string;
}

export interface ReplayOptions extends ReasonOption, TenantFilter {
  endpointIds?: readonly string[];
}

export interface ReplayResult {
  eventId: string;
  deliveriesCreated: number;
  endpointIds: string[];
}

export interface CancelEventResult {
  eventId: string;
  /** The pending deliveries that were cancelled. Any that are routed later are cancelled by their worker. */
  deliveriesCancelled: number;
}

export type ExplanationCode =
  | "delivered"
  | "failed"
  | "retry_scheduled"
  | "scheduled"
  | "queued"
  | "held"
  | "not_subscribed"
  | "not_targeted"
  | "filtered"
  | "created_later"
  | "disabled"
  | "deleted"
  | "expired"
  | "cancelled"
  | "not_routed";

export interface Explanation {
  endpointId: string;
  url: string;
  /** The endpoint's description. */
  description: string | null;
  code: ExplanationCode;
  /** One human-readable sentence. */
  message: string;
  deliveryId: string | null;
  /** The time that `message` refers to, if any. */
  at: Date | null;
}

export interface ExplainQuery extends PageQuery {
  endpointId?: string;
}

export interface EventsApi {
  get(id: string): Promise<EventWithBody | null>;
  /** Newest first. */
  list(query?: EventQuery): Promise<Page<EventRecord>>;
  /** Queues new deliveries, under the same `webhook-id`, to the endpoints that match now. */
  replay(id: string, options?: ReplayOptions): Promise<ReplayResult>;
  /** Stops the event from being sent, permanently. A request that is already in flight may still arrive. */
  cancel(id: string, options?: ReasonOption): Promise<CancelEventResult>;
  /** Returns the event's outcome, and its reason, for each of the tenant's endpoints. */
  explain(id: string, query?: ExplainQuery): Promise<Page<Explanation>>;
}
