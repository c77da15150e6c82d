import * as z from "zod/mini";
import type { TransactionOption } from "../api/common.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Hooklane } from "../api/hooklane.ts";
import { removeIgnoredBase64Character } from "../importing/source-secret.ts";
import { instant } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { parseTransactionOption, toTransactionOption } from "../validation/transaction.ts";
import { collectPages } from "./pagination.ts";
import type {
  CreateEndpointDto,
  DeliverySettings,
  EndpointRecord,
  EndpointRecordWithSecret,
  RotateEndpointSecretDto,
  UpdateEndpointDto,
} from "./record-types.ts";
import { toEndpointRecord, toRecordWithSecret } from "./records.ts";
import { rethrowAsWebhookUrlError } from "./url-validation.ts";

const eventTypes = z.array(z.string(), 'must be a list of event types, or ["*"] for all');

const secret = z.optional(
  z.pipe(
    z.string(),
    z.transform((input) => (input === "" || input === "auto" ? undefined : removeIgnoredBase64Character(input))),
  ),
);

// A DTO is often an unvalidated request body. Unknown keys are dropped, so that they cannot set other engine fields.
const createSchema = z.object({ events: eventTypes, secret });
const updateSchema = z.object({ events: z.optional(eventTypes), active: z.optional(z.boolean()) });
const rotateSchema = z.object({ secret, previousSecretExpiresAt: z.optional(instant) });

function pickDeliverySettings({
  ordered,
  batch,
  headerPrefixes,
  destination,
  oauth2,
}: DeliverySettings): DeliverySettings {
  return { ordered, batch, headerPrefixes, destination, oauth2 };
}

function convertNotFoundToNull(error: unknown): null {
  if (error instanceof HooklaneError && error.code === "NOT_FOUND") return null;
  throw error;
}

/** Manages endpoints. An unknown id returns `null` or `false`. */
export class WebhookEndpointAdminService {
  readonly #hooks: Hooklane;

  constructor(hooks: Hooklane) {
    this.#hooks = hooks;
  }

  async createEndpoint(dto: CreateEndpointDto, options?: TransactionOption): Promise<EndpointRecordWithSecret> {
    const { events, secret } = parseOrThrow(createSchema, dto, "INVALID_INPUT", "endpoint");
    const { url, description, metadata, tenantId = null } = dto;
    const input = { url, types: events, secret, description, metadata, tenantId, ...pickDeliverySettings(dto) };
    return this.#hooks.endpoints.create(input, options).then(toRecordWithSecret, rethrowAsWebhookUrlError);
  }

  /** Newest first. Without an argument it lists every tenant's endpoints; an explicit `undefined` is an error. */
  async listEndpoints(...tenant: [] | [tenantId: string | null]): Promise<EndpointRecord[]> {
    const filter = tenant.length === 0 ? {} : { tenantId: tenant[0] };
    const endpoints = await collectPages((page) => this.#hooks.endpoints.list({ ...filter, ...page }));
    return endpoints.map(toEndpointRecord).reverse();
  }

  async getEndpoint(id: string, options?: TransactionOption): Promise<EndpointRecord | null> {
    const endpoint = await this.#hooks.endpoints.get(id, options);
    return endpoint && toEndpointRecord(endpoint);
  }

  /** `active: true` also closes the breaker. */
  async updateEndpoint(
    id: string,
    dto: UpdateEndpointDto,
    options?: TransactionOption,
  ): Promise<EndpointRecord | null> {
    return this.#update(id, dto, options).catch(rethrowAsWebhookUrlError).catch(convertNotFoundToNull);
  }

  async rotateSecret(
    id: string,
    dto: RotateEndpointSecretDto = {},
    options?: TransactionOption,
  ): Promise<EndpointRecordWithSecret | null> {
    const { secret, previousSecretExpiresAt: until } = parseOrThrow(rotateSchema, dto, "INVALID_INPUT", "rotation");
    if (until !== undefined && until <= Date.now()) {
      throw new HooklaneError("INVALID_INPUT", "previousSecretExpiresAt is in the past. Pass a time in the future.");
    }
    return this.#hooks.endpoints
      .rotateSecret(id, { ...toTransactionOption(parseTransactionOption(options)), secret, until })
      .then(toRecordWithSecret, convertNotFoundToNull);
  }

  /** Cancels the endpoint's pending deliveries, and keeps its history. */
  deleteEndpoint(id: string, options?: TransactionOption): Promise<boolean> {
    return this.#hooks.endpoints.delete(id, options);
  }

  /** Queues one attempt of a `webhook.test` event, whatever the endpoint's state and subscription. */
  sendTestEvent(id: string): Promise<string | null> {
    return this.#hooks.endpoints.sendTest(id, { data: { test: true } });
  }

  async #update(id: string, dto: UpdateEndpointDto, options?: TransactionOption): Promise<EndpointRecord> {
    const { endpoints } = this.#hooks;
    const { events, active } = parseOrThrow(updateSchema, dto, "INVALID_INPUT", "endpoint");
    const { url, description, metadata } = dto;
    const changes = { url, types: events, description, metadata, ...pickDeliverySettings(dto) };
    const updated = await endpoints.update(id, changes, options);
    if (active === undefined) return toEndpointRecord(updated);
    const activate = updated.state === "paused" ? "resume" : "enable";
    return toEndpointRecord(await endpoints[active ? activate : "disable"](id, options));
  }
}
