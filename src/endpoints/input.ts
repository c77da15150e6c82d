import * as z from "zod/mini";
import type { Filter, Transform } from "../api/endpoints.ts";
import { requestTimeout, retryOptions } from "../config/retry-options.ts";
import { headerPrefixList } from "../crypto/signature-headers.ts";
import { customHeaders } from "../destinations/http/custom-headers.ts";
import { clientCertificate } from "../destinations/http/network-options.ts";
import { channels } from "../publish/input.ts";
import {
  callable,
  duration,
  freeTextSchema,
  instant,
  nameSchema,
  pageFields,
  positiveInteger,
  searchText,
  sortOrder,
  tenantId,
  trimmedNameSchema,
} from "../validation/fields.ts";
import { withTransaction } from "../validation/transaction.ts";
import { destinationInput } from "./destination-settings.ts";
import { oauth2Input } from "./oauth2-settings.ts";
import { subscribedMatch, subscribedTypes } from "./subscription-input.ts";

const NAME_OR_FUNCTION = "must be a registered function, or its name";

const endpointState = z.enum(["active", "paused", "disabled"]);

const batchOptions = z.strictObject({
  maxEvents: z._default(positiveInteger.check(z.lte(1_000)), 100),
  maxWait: z._default(duration(0, 300_000), 0),
});

const mutableFields = {
  url: z.optional(z.string()),
  destination: z.nullish(destinationInput),
  oauth2: z.nullish(oauth2Input),
  types: z.nullish(subscribedTypes),
  channels: z.nullish(channels),
  match: z.nullish(subscribedMatch),
  filter: z.nullish(z.union([nameSchema, callable<Filter>()], NAME_OR_FUNCTION)),
  transform: z.nullish(z.union([nameSchema, callable<Transform>()], NAME_OR_FUNCTION)),
  headers: z.nullish(customHeaders),
  clientCertificate: z.nullish(clientCertificate),
  signing: z.nullish(z.enum(["v1", "v2a"])),
  headerPrefixes: z.nullish(headerPrefixList),
  retry: z.nullish(retryOptions),
  timeout: z.nullish(requestTimeout),
  successStatuses: z.nullish(z.array(z.int().check(z.gte(200), z.lte(599))).check(z.maxLength(100))),
  concurrency: z.nullish(positiveInteger.check(z.lte(1_000))),
  rateLimit: z.nullish(z.number().check(z.gte(0.001), z.lte(1_000_000))),
  ordered: z.nullish(z.union([z.boolean(), z.literal("key")], 'must be true, false or "key"')),
  batch: z.nullish(batchOptions),
  requireVerification: z.nullish(z.boolean()),
  externalId: z.nullish(nameSchema),
  description: z.nullish(freeTextSchema),
  metadata: z.nullish(z.record(z.string(), z.unknown())),
};

export const endpointChanges = z.strictObject(mutableFields);

export const endpointInput = z.strictObject({
  tenantId,
  secret: z.optional(z.string()),
  idempotencyKey: z.nullish(nameSchema),
  state: z.optional(endpointState),
  stateReason: z.nullish(freeTextSchema),
  ...mutableFields,
});

export const endpointQuery = z.strictObject({
  ...pageFields,
  tenantId,
  state: z.optional(endpointState),
  order: sortOrder,
  failing: z.optional(z.boolean()),
  search: z.optional(searchText),
  externalId: z.exactOptional(nameSchema),
  idempotencyKey: z.optional(nameSchema),
});

const expectedVersion = z.optional(positiveInteger);

export const updateOptions = withTransaction({ expectedVersion });

/** The changes and options of `update` as one JSON object. */
export const updateRequest = z.extend(endpointChanges, { expectedVersion });

export const stateOptions = withTransaction({ reason: z.optional(freeTextSchema) });

export const enableOptions = withTransaction({ unlessManual: z.optional(z.boolean()) });

/** The options of `rotateSecret` that can be serialized as JSON. */
export const rotateRequest = z.strictObject({
  secret: z.optional(z.string()),
  overlap: z.optional(duration()),
  until: z.optional(instant),
  revoke: z.optional(z.boolean()),
});

export const rotateOptions = withTransaction(rotateRequest.shape);

export const testOptions = z.strictObject({
  type: z._default(trimmedNameSchema, "webhook.test"),
  envelope: z.optional(z.boolean()),
  data: z.optional(z.unknown()),
});
