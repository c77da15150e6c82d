import type { VNode } from "preact";
import type { Endpoint } from "../api/types.ts";
import { Badge, type Tone } from "../ui/surfaces.tsx";

const BADGE_TONES = {
  Active: "success",
  Failing: "error",
  Paused: "neutral",
  Unverified: "warn",
  Disabled: "error",
} as const satisfies Record<string, Tone>;

export type EndpointStatus = keyof typeof BADGE_TONES;

export function getEndpointStatus({ state, stateCause, failingSince }: Endpoint): EndpointStatus {
  if (state === "disabled") return "Disabled";
  if (stateCause === "unverified") return "Unverified";
  if (state === "paused") return "Paused";
  return failingSince ? "Failing" : "Active";
}

export const getStatusTone = (status: EndpointStatus): Tone => BADGE_TONES[status];

/** Only the operator can enable an endpoint that the operator disabled. */
export function isDisabledByOperator({ state, stateCause }: Endpoint): boolean {
  return state === "disabled" && stateCause === "manual";
}

export function EndpointStatusBadge({ endpoint }: { endpoint: Endpoint }): VNode {
  const status = getEndpointStatus(endpoint);
  return <Badge tone={getStatusTone(status)}>{status}</Badge>;
}
