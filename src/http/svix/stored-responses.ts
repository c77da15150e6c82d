import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createKeyScheme } from "../../crypto/encryption-schemes.ts";
import type { Database } from "../../store/database.ts";
import { claimRequest, deleteRequest, saveResponse, selectResponse } from "../../store/queries/idempotent-requests.ts";
import { ApiResponse } from "../api-response.ts";
import { createSvixError } from "./errors.ts";

const RESPONSE_TTL_MS = 12 * 3_600_000;
/** After this time, a request whose process has died can be repeated. */
const CLAIM_TTL_MS = 60_000;
const POLL_INTERVAL_MS = 100;
const MAX_POLLS = 50;

export interface IdempotentRequest {
  /**
   * Must contain the caller's credential: responses contain secrets and tokens, so they are encrypted with a key derived
   * from it, which the database does not have.
   */
  identity: readonly unknown[];
  run(): Promise<ApiResponse>;
  /** Returns the tenant whose deletion must remove the successful `response`, or `null` if it is about no tenant. */
  findTenantId(response: ApiResponse): Promise<string | null>;
}

/**
 * Runs a request once for each `identity`, in any process, and returns its stored response to a repetition. A failed
 * request can be repeated.
 */
export async function runIdempotently(db: Database, request: IdempotentRequest): Promise<ApiResponse> {
  const digest = createHash("sha512").update(JSON.stringify(request.identity)).digest();
  const requestHash = digest.toString("base64", 0, 32);
  const cipher = createKeyScheme(digest.subarray(32));

  async function storeResponse(response: ApiResponse | undefined): Promise<unknown> {
    if (!response || response.status >= 300) return db.run(deleteRequest(requestHash));
    const ciphertext = await cipher.encrypt(JSON.stringify([response.status, response.body]));
    return db.run(saveResponse(requestHash, ciphertext, await request.findTenantId(response), RESPONSE_TTL_MS));
  }

  for (let pollCount = 0; (await db.run(claimRequest(requestHash, CLAIM_TTL_MS))).length === 0; pollCount++) {
    const [row] = await db.run(selectResponse(requestHash));
    if (row?.response) {
      const [status, body] = JSON.parse(await cipher.decrypt(row.response));
      return new ApiResponse(status, body, body === null ? undefined : "application/json");
    }
    // Svix's client libraries retry after a 423.
    if (pollCount === MAX_POLLS)
      return createSvixError(423, "locked", "A request with this Idempotency-Key is running.");
    await sleep(POLL_INTERVAL_MS);
  }
  let response: ApiResponse | undefined;
  try {
    response = await request.run();
    return response;
  } finally {
    // If this write fails the claim expires. Reporting the failure would make the client repeat a completed operation.
    await storeResponse(response).catch(() => {});
  }
}
