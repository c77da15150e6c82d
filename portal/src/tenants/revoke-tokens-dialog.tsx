import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RevokeTokensResult } from "../../../src/api/access.ts";
import { postJson } from "../api/request.ts";
import { formatCount } from "../lib/format.ts";
import { Dialog, saveAndClose } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";

export function RevokeTokensDialog({ tenantId }: { tenantId: string }): VNode {
  const [text, setText] = useState("");
  async function revokeTokens(): Promise<string> {
    const actor = text.trim() || undefined;
    const { revoked } = await postJson<RevokeTokensResult>(["tokens", "revoke"], { tenantId, actor });
    // A mistyped `actor` revokes 0 tokens, which must not be reported as a success.
    if (actor && revoked === 0)
      throw new Error(`“${actor}” has no active token. The audit log shows each actor's name.`);
    return `${formatCount(revoked, "token")} revoked`;
  }
  return (
    <Dialog
      title="Revoke tokens"
      submit={{ label: "Revoke tokens", danger: true, run: () => saveAndClose(revokeTokens) }}
    >
      <p class="muted">
        The portal links and tokens of <strong>{tenantId}</strong> stop working within a second. Its API keys and
        deliveries are not affected.
      </p>
      <TextField
        label="Actor"
        placeholder="All actors"
        hint="Enter an actor to revoke only the tokens that were created for it."
        value={text}
        onChange={setText}
      />
    </Dialog>
  );
}
