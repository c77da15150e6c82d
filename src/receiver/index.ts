export type { ErrorCode, ValidationIssue } from "../api/errors.ts";
export { EventValidationError, HooklaneError } from "../api/errors.ts";
export type { EventSchemas } from "../api/events.ts";
export type { BatchItem } from "./batch.ts";
export type { ClaimOptions, Deduplicator, DeduplicatorOptions } from "./deduplicator.ts";
export { createDeduplicator } from "./deduplicator.ts";
export type {
  ProviderReceived,
  ProviderRequestOptions,
  ProviderSigned,
  ProviderVerifier,
  ProviderVerifierOptions,
} from "./provider-verifier.ts";
export type { ProviderName } from "./providers/index.ts";
export type { RawBody, RequestHeaders } from "./request.ts";
export type { Received, ReceivedBatch, Signed, Verifier, VerifierOptions } from "./standard-verifier.ts";
export { createVerifier } from "./verifier.ts";
