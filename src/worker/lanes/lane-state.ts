import type { EndpointConfigRow } from "../../domain/revision.ts";
import { type EndpointClient, MissingDependencyError } from "../../endpoints/endpoint-client.ts";
import type { Context } from "../../runtime/context.ts";
import type { EndpointCache } from "../requests/endpoint-cache.ts";
import { type EndpointConfig, requireFunctions } from "../requests/endpoint-config.ts";

/** How long this worker waits before it claims a lane again that it could not load. */
const RETRY_DELAY_MS = { missingDependency: 5_000, loadError: 1_000 };

/** `client` is null for a deleted endpoint, whose deliveries are only cancelled. */
export interface ActiveState {
  kind: "active";
  config: EndpointConfig;
  client: EndpointClient | null;
}

/** This worker cannot serve the endpoint, though another might. `reason` completes "It is held because …". */
export interface BlockedState {
  kind: "blocked";
  reason: string;
  retryDelayMs: number;
}

/**
 * `loading` leads to `active` or `blocked`, and a new revision leads back to it. A `draining` lane starts nothing and is
 * released once its results are recorded; its `config` is null if unknown or outdated. `released` is final.
 */
export type LaneState =
  | { kind: "loading" }
  | ActiveState
  | BlockedState
  | { kind: "draining"; config: EndpointConfig | null }
  | { kind: "released" };

/** A snapshot of a lane for the claim policy. */
export interface LaneStatus {
  kind: LaneState["kind"];
  /** Nothing is in flight or being written, so the lane can be released. */
  isIdle: boolean;
  /** Its config is loaded and it has no test waiting, so the times below are known. */
  isInitialized: boolean;
  inFlightCount: number;
  /** Until then a new event could not be sent either. Database times, like the next two. */
  blockedUntil: number;
  /** When it next has a delivery that is not blocked, disregarding `nextRequestAt`. */
  dueAt: number;
  nextRequestAt: number;
  /** Its queued request starts in one of the next ticks (`budget`), or after other requests finish (`capacity`). */
  waitReason: "budget" | "capacity" | null;
  hasBacklog: boolean;
  isPriority: boolean;
  /** Monotonic times. `lastActiveAt` is null until a delivery has been started or ended. */
  claimedAt: number;
  lastActiveAt: number | null;
}

/** `row` is the revision itself, if the claim returned it. Never rejects. */
export async function loadLaneState(
  { config: options, notices }: Context,
  endpointCache: EndpointCache,
  revision: number,
  row?: EndpointConfigRow,
): Promise<ActiveState | BlockedState> {
  try {
    const config = row ? endpointCache.parse(row) : await endpointCache.load(revision);
    if (config.state === "deleted") return { kind: "active", config, client: null };
    requireFunctions(config.settings, options);
    return { kind: "active", config, client: await endpointCache.getLaneClient(config) };
  } catch (error) {
    notices.reportError("loading an endpoint", error);
    return error instanceof MissingDependencyError
      ? { kind: "blocked", reason: error.message, retryDelayMs: RETRY_DELAY_MS.missingDependency }
      : { kind: "blocked", reason: "the worker cannot load its settings", retryDelayMs: RETRY_DELAY_MS.loadError };
  }
}
