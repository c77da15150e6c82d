import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { postJson } from "../api/request.ts";
import type { AccessToken } from "../api/types.ts";
import { Copyable } from "../ui/copy.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Choice, SelectField } from "../ui/fields.tsx";
import { DateTime } from "../ui/time.tsx";

const LIFETIMES = [
  ["1h", "1 hour"],
  ["24h", "24 hours"],
  ["7d", "7 days"],
] as const;

export function CustomerLinkDialog({ tenantId }: { tenantId: string }): VNode {
  const [expiresIn, setExpiresIn] = useState("1h");
  const [readOnly, setReadOnly] = useState(false);
  const [created, setCreated] = useState<{ access: AccessToken; expiresIn: string; readOnly: boolean }>();
  // The options may change during the request, so a link is displayed only while they equal those it was created with.
  const access = created?.expiresIn === expiresIn && created.readOnly === readOnly ? created.access : undefined;
  const createLink = async (): Promise<void> =>
    setCreated({
      access: await postJson<AccessToken>(["tokens"], { tenantId, expiresIn, readOnly }),
      expiresIn,
      readOnly,
    });
  return (
    <Dialog title="Create a customer link" submit={access ? undefined : { label: "Create link", run: createLink }}>
      <p class="muted">
        Anybody who has the link can open the portal of <strong>{tenantId}</strong> until it expires.
      </p>
      <SelectField label="Valid for" options={LIFETIMES} value={expiresIn} onChange={setExpiresIn} />
      <Choice hint="No changes, and no signing secrets." value={readOnly} onChange={setReadOnly}>
        Read-only
      </Choice>
      {access && (
        <div class="stack tight">
          <Copyable boxed text={access.url} noun="link" />
          <p class="hint">
            It expires on <DateTime at={access.expiresAt} />.
          </p>
        </div>
      )}
    </Dialog>
  );
}
