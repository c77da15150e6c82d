import * as z from "zod/mini";
import type { TransactionOption } from "../api/common.ts";
import { HooklaneError } from "../api/errors.ts";
import type { EventFields } from "../api/events.ts";
import type { Hooklane } from "../api/hooklane.ts";
import { eventInput } from "../publish/input.ts";
import { nameSchema, trimmedNameSchema } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { toTransactionOption, withTransaction } from "../validation/transaction.ts";
import { optionalOrEmpty } from "./fields.ts";
import type { WebhookEvent } from "./webhook-event.ts";

export interface WebhookPublishOptions extends Omit<EventFields, "tenantId" | "endpointIds">, TransactionOption {}

const publishOptions = withTransaction({
  ...z.pick(eventInput, {
    channels: true,
    subject: true,
    ttl: true,
    envelope: true,
    deliverAt: true,
    orderingKey: true,
  }).shape,
  idempotencyKey: optionalOrEmpty(trimmedNameSchema),
  correlationId: optionalOrEmpty(trimmedNameSchema),
});

const parseTenantId = (tenantId: unknown): string => parseOrThrow(nameSchema, tenantId, "INVALID_INPUT", "tenantId");

/** Publishes events. Each method resolves with the event's id, which receivers see as `webhook-id`. */
export class WebhookService {
  readonly #hooks: Hooklane;

  constructor(hooks: Hooklane) {
    this.#hooks = hooks;
  }

  /** Publishes to the matching endpoints of every tenant, and to those without one. */
  async send(event: WebhookEvent, options?: WebhookPublishOptions): Promise<string> {
    return this.#publish(event, {}, options);
  }

  async sendToTenant(tenantId: string, event: WebhookEvent, options?: WebhookPublishOptions): Promise<string> {
    return this.#publish(event, { tenantId: parseTenantId(tenantId) }, options);
  }

  /** Publishes to the listed endpoints that match, in any tenant. */
  sendToEndpoints(ids: readonly string[], event: WebhookEvent, options?: WebhookPublishOptions): Promise<string>;
  /** Publishes to the listed endpoints that match and belong to `tenantId`. */
  sendToEndpoints(
    ids: readonly string[],
    event: WebhookEvent,
    tenantId: string,
    options?: WebhookPublishOptions,
  ): Promise<string>;
  async sendToEndpoints(ids: readonly string[], event: WebhookEvent, ...rest: unknown[]): Promise<string> {
    // Without a list the engine would send to every endpoint.
    const endpointIds = parseOrThrow(z.array(z.string()), ids, "INVALID_INPUT", "endpoint ids");
    const [tenantIdOrOptions, options] = rest;
    return typeof tenantIdOrOptions === "string" || rest.length > 1
      ? this.#publish(event, { endpointIds, tenantId: parseTenantId(tenantIdOrOptions) }, options)
      : this.#publish(event, { endpointIds }, tenantIdOrOptions);
  }

  async #publish(
    event: WebhookEvent,
    { tenantId, endpointIds }: { tenantId?: string; endpointIds?: string[] },
    options: unknown = {},
  ): Promise<string> {
    if (typeof event?.toPayload !== "function") {
      throw new HooklaneError("INVALID_INPUT", "The event must be an instance of a class that extends WebhookEvent.");
    }
    const { tx, ...fields } = parseOrThrow(publishOptions, options, "INVALID_INPUT", "publish options");
    const input = { ...fields, endpointIds, type: event.eventType, data: event.toPayload() };
    const { id } = await (tenantId === undefined
      ? this.#hooks.broadcast(input, toTransactionOption(tx))
      : this.#hooks.send({ ...input, tenantId }, toTransactionOption(tx)));
    return id;
  }
}
