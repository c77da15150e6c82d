import { getErrorMessage } from "../../api/errors.ts";
import type { EventContent } from "../../api/events.ts";
import type { FairnessKey } from "../../destinations/destination.ts";
import { parseEventData } from "../../domain/envelope.ts";
import { QueueKind } from "../../domain/queue-kind.ts";
import { type EndpointClient, MissingDependencyError } from "../../endpoints/endpoint-client.ts";
import type { Context } from "../../runtime/context.ts";
import { getErrorCode, isDataError } from "../../store/database-errors.ts";
import type { QueuedDelivery } from "../../store/queries/pages.ts";
import { measureWithinLimit, parseWithinLimits, serializeJson } from "../../util/json/serialize.ts";
import { withTimeout } from "../../util/timeout.ts";
import { toPublicTenant } from "../../validation/tenant-scope.ts";
import { BodyStore } from "./body-store.ts";
import { type EndpointCache, InvalidRevisionError } from "./endpoint-cache.ts";
import { type EndpointConfig, requireFunctions } from "./endpoint-config.ts";

export interface PreparedRequest {
  kind: "request";
  client: EndpointClient;
  /** The revision whose URL the request is sent to. */
  addressed: EndpointConfig;
  body: string;
  /** Set under the `snapshot` option, which signs with the secrets that were valid when the event was published. */
  secretsValidAt?: number;
  isTransformed?: boolean;
}

export type PrepareResult =
  | PreparedRequest
  | { kind: "skipped" | "cancelled"; reason: string }
  /** The filter or transform failed, or the delivery's own data cannot be read or stored. It counts as an attempt. */
  | { kind: "failed"; error: string }
  | { kind: "missingDependency"; error: MissingDependencyError }
  /** The queue row changed during preparation, and must be read again. */
  | { kind: "changed" };

/** PostgreSQL's `data_corrupted`, and its equivalent in SQLite. */
const CORRUPTION_CODE_PATTERN = /^(XX001|SQLITE_CORRUPT)/;

class UserFunctionError extends Error {}

async function callUserFunction<Result>(label: string, timeoutMs: number, run: () => Promise<Result>): Promise<Result> {
  try {
    return await withTimeout(run(), timeoutMs, () => {
      throw new Error(`it did not return within ${timeoutMs} ms`);
    });
  } catch (error) {
    throw new UserFunctionError(`The ${label} failed: ${getErrorMessage(error)}`);
  }
}

/** Builds the request for a delivery whose body was not prefetched, or that depends on an earlier endpoint revision. */
export class RequestPreparer {
  readonly #context: Context;
  readonly #endpointCache: EndpointCache;
  readonly #bodyStore: BodyStore;

  constructor(context: Context, worker: number, endpointCache: EndpointCache) {
    this.#context = context;
    this.#endpointCache = endpointCache;
    this.#bodyStore = new BodyStore(context.db, worker);
  }

  /** Returns true if `delivery.body` can be sent through the endpoint's current client without `prepare`. */
  isReady({ body, revision }: QueuedDelivery, { revision: current, settings }: EndpointConfig): boolean {
    const needsPublishTime = this.#context.config.snapshot && settings.credentials.secrets.length > 1;
    return (
      body !== null &&
      revision === current &&
      settings.filter === null &&
      settings.transform === null &&
      !needsPublishTime
    );
  }

  /** Rejects only if the database fails for a reason other than the data of `delivery`. */
  async prepare(
    delivery: QueuedDelivery,
    current: EndpointConfig,
    currentClient: EndpointClient,
    tenant: FairnessKey = delivery.endpointKey,
  ): Promise<PrepareResult> {
    try {
      return await this.#prepare(delivery, current, currentClient, tenant);
    } catch (error) {
      if (error instanceof MissingDependencyError) return { kind: "missingDependency", error };
      if (error instanceof UserFunctionError) return { kind: "failed", error: error.message };
      if (!this.#isCausedByDelivery(error)) throw error;
      // Retrying at once would fail again, and block the deliveries behind this one.
      this.#context.notices.reportError("preparing a delivery", error);
      return { kind: "failed", error: `The request could not be prepared: ${getErrorMessage(error)}` };
    }
  }

  #isCausedByDelivery(error: unknown): boolean {
    const { store } = this.#context.db;
    return (
      error instanceof InvalidRevisionError ||
      isDataError(error, store) ||
      CORRUPTION_CODE_PATTERN.test(getErrorCode(error, store))
    );
  }

  async #prepare(
    delivery: QueuedDelivery,
    current: EndpointConfig,
    currentClient: EndpointClient,
    tenant: FairnessKey,
  ): Promise<PrepareResult> {
    const { config } = this.#context;
    const published =
      delivery.revision === current.revision ? current : await this.#endpointCache.load(delivery.revision);
    // After a failover, the database can have reused the revision number for another endpoint.
    if (published.endpointId !== current.endpointId) {
      this.#endpointCache.evict(delivery.revision);
      return { kind: "changed" };
    }
    requireFunctions(published.settings, config);
    const addressed = config.snapshot ? published : current;
    const client = addressed === current ? currentClient : await this.#endpointCache.getClient(addressed, current);
    const { filter, transform } = published.settings;
    if (delivery.body !== null && !filter && !transform && !config.snapshot) {
      return { kind: "request", client, addressed, body: delivery.body };
    }

    const content = await this.#bodyStore.readContent(delivery, tenant);
    if (content === "replaced") return { kind: "changed" };
    const originalBody = content?.body ?? null;
    if (!content || originalBody === null) return { kind: "cancelled", reason: "The event was erased." };
    const parseEvent = (): EventContent => ({
      id: delivery.eventId,
      type: content.type,
      tenantId: toPublicTenant(content.tenant),
      data: parseEventData(content, content.type),
    });
    if (filter && delivery.kind !== QueueKind.test) {
      const runFilter = async (): Promise<unknown> => config.filters.get(filter)?.(parseEvent());
      const isAccepted = await callUserFunction(`filter "${filter}"`, current.timeout, runFilter);
      if (!isAccepted) return { kind: "skipped", reason: `The filter "${filter}" rejected it.` };
    }
    let body = transform ? await this.#bodyStore.readTransformed(delivery, tenant) : originalBody;
    if (body === undefined) {
      body = await this.#runTransform(transform as string, current.timeout, parseEvent);
      // The result is stored before it is sent, so that every attempt sends the same bytes.
      if (!(await this.#bodyStore.writeTransformed(delivery, body, tenant))) return { kind: "changed" };
    }
    const isRevoked = addressed.settings.revocations !== current.settings.revocations;
    const secretsValidAt = config.snapshot && !isRevoked ? content.createdAt : undefined;
    return { kind: "request", client, addressed, body, secretsValidAt, isTransformed: transform !== null };
  }

  #runTransform(name: string, timeoutMs: number, parseEvent: () => EventContent): Promise<string> {
    const { transforms, limits } = this.#context.config;
    return callUserFunction(`transform "${name}"`, timeoutMs, async () => {
      const result = await transforms.get(name)?.(parseEvent());
      if (typeof result === "string") parseWithinLimits(result, "its result", limits);
      const text = typeof result === "string" ? result : serializeJson(result, "its result", limits);
      measureWithinLimit(text, "its result", limits);
      return text;
    });
  }
}
