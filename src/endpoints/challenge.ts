import { randomUUIDv7 } from "node:crypto";
import type { VerifyResult } from "../api/endpoints.ts";
import { createFieldError, HooklaneError } from "../api/errors.ts";
import { type ChallengeKey, generateChallenge, isValidChallengeResponse } from "../crypto/challenge.ts";
import type { SendResult } from "../destinations/destination.ts";
import { createHttpDestination } from "../destinations/http/http-destination.ts";
import { buildBody } from "../publish/body.ts";
import type { Context } from "../runtime/context.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { createEndpointClient, decryptCredentials, MissingDependencyError } from "./endpoint-client.ts";
import { type EndpointRecord, findEndpoint, requireFound, reviseEndpoint } from "./records.ts";
import { syncVerificationState } from "./state.ts";

/** Returns the reason why verification failed, or null if the response is valid. */
async function sendChallenge(context: Context, record: EndpointRecord): Promise<string | null> {
  const { config } = context;
  const { settings } = record;
  const decrypted = await decryptCredentials(context, settings.credentials);
  const keys: ChallengeKey[] =
    settings.signing === "v2a"
      ? config.signingKeys.map(({ publicKey }) => ({ publicKey, endpointId: record.id }))
      : decrypted.secrets
          .filter(({ until }) => (until ?? Infinity) > record.now)
          .map(({ sealed }) => ({ secret: sealed }));
  const id = randomUUIDv7();
  const challenge = generateChallenge();
  const event = { id, type: "webhook.verification", tenantId: null };
  const body = buildBody({ kind: "value", data: {} }, event, { ...config, redact: {} }, config.envelope);
  const destination = createHttpDestination({
    network: config.network,
    httpClient: config.httpClient,
    responseChars: 0,
  });
  try {
    const statuses = { successStatuses: settings.successStatuses ?? [], retryStatuses: [] };
    const client = await createEndpointClient(
      destination,
      { endpointId: record.id, settings, credentials: decrypted, ...statuses },
      config,
    );
    const timeoutMs = settings.timeout ?? config.timeout;
    const request = { eventId: id, body, challenge, secretsValidAt: record.now, timeoutMs, isTest: false };
    const result = await new Promise<SendResult>((resolve) => client.send(request, resolve));
    if (result.error !== null) return result.error;
    const response = result.challengeResponse;
    if (response === null) return "The response has no webhook-challenge-response header.";
    const isValid = keys.some((key) => isValidChallengeResponse(challenge, key, response));
    return isValid ? null : "The webhook-challenge-response header was not made with the endpoint's key.";
  } finally {
    await destination.close();
  }
}

export async function verifyEndpoint(context: Context, scope: Scope, id: string): Promise<VerifyResult> {
  const endpoint = requireFound(await findEndpoint(context.db, scope, id), id);
  if (endpoint.settings.destination) {
    const message = "An endpoint with a destination cannot be verified: a queue does not answer the challenge.";
    throw createFieldError("INVALID_INPUT", { path: "destination", reason: "not_allowed", message });
  }
  const error = await sendChallenge(context, endpoint).catch((cause) => {
    if (!(cause instanceof MissingDependencyError)) throw cause;
    throw cause.cause ?? new HooklaneError("INVALID_OPTION", `The challenge cannot be signed: ${cause.message}.`);
  });
  if (error !== null) return { verified: false, error };
  const revised = await reviseEndpoint(context, {
    scope,
    id,
    tx: undefined,
    action: "endpoint.verified",
    change: (current) =>
      current.settings.url === endpoint.settings.url && !current.settings.verified
        ? syncVerificationState({ ...current, settings: { ...current.settings, verified: true } }, current.now)
        : current,
  });
  const verified = requireFound(revised, id).settings.url === endpoint.settings.url;
  return { verified, error: verified ? null : "The URL was changed during the challenge." };
}
