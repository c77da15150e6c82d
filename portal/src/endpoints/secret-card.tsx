import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { getJson, MOUNT_URL, postJson } from "../api/request.ts";
import type { Endpoint } from "../api/types.ts";
import { useScope } from "../lib/scope.ts";
import { useResource } from "../lib/use-resource.ts";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copy.tsx";
import { Dialog, openDialog, saveAndClose } from "../ui/dialog.tsx";
import { SelectField } from "../ui/fields.tsx";
import { Card, Notice } from "../ui/surfaces.tsx";
import { DateTime } from "../ui/time.tsx";
import { VerificationSample } from "./verification-sample.tsx";

const OVERLAPS = [
  ["24h", "After 24 hours"],
  ["1h", "After 1 hour"],
  ["7d", "After 7 days"],
  ["revoke", "At once, because it has leaked"],
] as const;

function RotateDialog({ id, onRotated }: { id: string; onRotated: () => void }): VNode {
  const [overlap, setOverlap] = useState("24h");
  const revoke = overlap === "revoke";
  async function rotateSecret(): Promise<string> {
    const options = revoke ? { revoke } : { overlap };
    await postJson(["endpoints", id, "rotate-secret"], options);
    onRotated();
    return "Secret rotated";
  }
  const hint = revoke
    ? "Your server will reject requests until it has the new secret."
    : "Until then, requests are signed with both, so you can switch without losing any.";
  return (
    <Dialog
      title="Rotate the signing secret"
      submit={{ label: "Rotate secret", danger: revoke, run: () => saveAndClose(rotateSecret) }}
    >
      <SelectField
        label="Retire the current secret"
        hint={hint}
        options={OVERLAPS}
        value={overlap}
        onChange={setOverlap}
      />
    </Dialog>
  );
}

function PublicKeysCard(): VNode {
  return (
    <Card title="Signature">
      <div class="stack tight">
        <p class="muted">
          Requests are signed with Ed25519 (Standard Webhooks v2a). Verify them with these public keys.
        </p>
        <Copyable boxed text={`${MOUNT_URL}/v1/jwks.json`} noun="address of the keys" />
      </div>
    </Card>
  );
}

/** Reloads the secret when the endpoint changes and on each copy, because it may be rotated elsewhere. */
function RevealedSecret({ endpoint: { id, updatedAt } }: { endpoint: Endpoint }): VNode {
  const loadSecret = async (): Promise<string> =>
    (await getJson<{ secret: string }>(["endpoints", id, "secret"])).secret;
  const { value, error } = useResource(updatedAt, loadSecret);
  if (error)
    return (
      <Notice tone="error" role="alert">
        {error.message}
      </Notice>
    );
  return value ? <Copyable boxed text={value} loadText={loadSecret} noun="secret" /> : <HiddenSecret />;
}

function HiddenSecret(): VNode {
  return (
    <code class="copyable boxed muted" aria-hidden="true">
      whsec_{"•".repeat(28)}
    </code>
  );
}

export function SecretCard({ endpoint }: { endpoint: Endpoint }): VNode {
  const { canManageSecrets, session } = useScope();
  const [isRevealed, setIsRevealed] = useState(false);
  if (endpoint.signing === "v2a") return <PublicKeysCard />;
  const hiddenReason = session.readOnly
    ? "The secret is not shown with read-only access."
    : "The secret is not shown to an API key without the scope “secrets”.";
  const actions = (
    <>
      <Button icon="eye" onClick={() => setIsRevealed(!isRevealed)}>
        {isRevealed ? "Hide" : "Reveal"}
      </Button>
      <Button
        icon="retry"
        onClick={() => openDialog(<RotateDialog id={endpoint.id} onRotated={() => setIsRevealed(true)} />)}
      >
        Rotate
      </Button>
    </>
  );
  return (
    <Card title="Signing secret" actions={canManageSecrets && actions}>
      <div class="stack">
        <div class="stack tight">
          {isRevealed ? <RevealedSecret endpoint={endpoint} /> : <HiddenSecret />}
          <p class="hint">
            {canManageSecrets
              ? "Your server uses it to check that a request is genuine. Keep it private."
              : hiddenReason}
          </p>
          {endpoint.previousSecrets.map(({ expiresAt }, index) => (
            <Notice key={index} tone="info">
              {index === 0 ? "The previous" : "An earlier"} secret also signs until <DateTime at={expiresAt} />.
            </Notice>
          ))}
        </div>
        <VerificationSample endpoint={endpoint} />
      </div>
    </Card>
  );
}
