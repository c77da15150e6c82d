import type { ApiKeyScope, AuditEntry } from "../api/access.ts";

/** Who makes a call, as its audit entries record it. */
export interface Actor extends Pick<AuditEntry, "via" | "role" | "credentialId"> {
  name: string;
  /** Set for an API key only. */
  scopes?: readonly ApiKeyScope[];
  /** Set for a shard's part of an operation whose single audit entry another shard has. */
  isAuditedElsewhere?: boolean;
}

export function createOperatorActor(via: Actor["via"], name: string = via): Actor {
  return { name, via, role: "operator", credentialId: null };
}

export function hasScope({ scopes }: Actor, required: ApiKeyScope): boolean {
  if (!scopes || scopes.includes(required) || scopes.includes("admin")) return true;
  return required === "read" && scopes.includes("manage");
}
