import { HooklaneError } from "../api/errors.ts";
import type { Revision, Settings, StoredState } from "../domain/revision.ts";
import { DEFAULT_REVISION } from "./apply-changes.ts";

/** Format 1 did not store `lastDisabledAt`, so it falls back to `stateChangedAt` while the endpoint is disabled. */
export function getLastDisabledAt({ state, settings }: Revision): number | null {
  return settings.lastDisabledAt ?? (state === "disabled" ? settings.stateChangedAt : null);
}

export function deactivate(
  revision: Revision,
  state: Exclude<StoredState, "active">,
  change: { cause: Settings["stateCause"]; reason?: string; now: number },
): Revision {
  const { cause, reason = null, now } = change;
  const lastDisabledAt = state === "disabled" && revision.state !== "disabled" ? now : getLastDisabledAt(revision);
  return {
    ...revision,
    state,
    settings: { ...revision.settings, stateCause: cause, stateReason: reason, stateChangedAt: now, lastDisabledAt },
  };
}

export function markDeleted(current: Revision & { now: number }): Revision {
  const settings = { ...current.settings, credentials: DEFAULT_REVISION.settings.credentials };
  return deactivate({ ...current, settings }, "deleted", { cause: "manual", now: current.now });
}

/** Returns an active revision, or a paused one if the endpoint still needs verification. */
function activate(revision: Revision, now: number): Revision {
  const { settings } = revision;
  if (settings.requireVerification && !settings.verified)
    return deactivate(revision, "paused", { cause: "unverified", now });
  const cleared = {
    stateCause: null,
    stateReason: null,
    stateChangedAt: null,
    lastDisabledAt: getLastDisabledAt(revision),
  };
  return { ...revision, state: "active", settings: { ...settings, ...cleared, restarts: settings.restarts + 1 } };
}

/** Pauses an endpoint that needs verification, and resumes one that no longer does. A manual pause or disable is kept. */
export function syncVerificationState(revision: Revision, now: number): Revision {
  const { requireVerification, verified, stateCause } = revision.settings;
  const isInconsistent = requireVerification && !verified ? revision.state === "active" : stateCause === "unverified";
  return isInconsistent ? activate(revision, now) : revision;
}

function assertNotDisabled({ state }: Revision): void {
  if (state === "disabled") throw new HooklaneError("CONFLICT", "The endpoint is disabled. Enable it first.");
}

type StateAndCause = Pick<Revision, "state"> & Pick<Settings, "stateCause">;

/** Only the operator can call `disable`. A tenant may enable an endpoint that was disabled for any other cause. */
export function isDisabledByOperator({ state, stateCause }: StateAndCause): boolean {
  return state === "disabled" && stateCause === "manual";
}

export function assertNotDisabledByOperator(endpoint: StateAndCause): void {
  if (!isDisabledByOperator(endpoint)) return;
  throw new HooklaneError("FORBIDDEN", "The operator has disabled this endpoint, and only the operator can enable it.");
}

export function pause(revision: Revision, now: number, reason?: string): Revision {
  assertNotDisabled(revision);
  return deactivate(revision, "paused", { cause: "manual", reason, now });
}

export function resume(revision: Revision, now: number): Revision {
  assertNotDisabled(revision);
  if (revision.settings.stateCause === "unverified") {
    throw new HooklaneError("CONFLICT", "The endpoint is paused until it answers the challenge. Verify it.");
  }
  return activate(revision, now);
}

export function disable(revision: Revision, now: number, reason?: string): Revision {
  return deactivate(revision, "disabled", { cause: "manual", reason, now });
}

/** Leaves a paused endpoint paused. On an active endpoint, it closes the breaker. */
export function enable(revision: Revision, now: number, unlessManual = false): Revision {
  if (unlessManual) assertNotDisabledByOperator({ state: revision.state, stateCause: revision.settings.stateCause });
  return revision.state === "paused" ? revision : activate(revision, now);
}
