import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { token } from "../lib/route.ts";
import { productName } from "../lib/theme.ts";
import { Button } from "../ui/button.tsx";
import { TextField } from "../ui/fields.tsx";
import { Title } from "../ui/page.tsx";
import { Notice } from "../ui/surfaces.tsx";
import { Brand } from "./brand.tsx";

/** The layout of every view without a session. */
export function UnauthenticatedLayout({ children }: { children: ComponentChildren }): VNode {
  return (
    <main class="sign-in">
      <Brand />
      <div class="card stack">{children}</div>
    </main>
  );
}

let typedKey: string | undefined;

function KeyForm({ rejected }: { rejected: boolean }): VNode {
  const [key, setKey] = useState("");
  function onSubmit(event: Event): void {
    event.preventDefault();
    typedKey = key.trim().replace(/^Bearer\s+/i, "");
    token.value = typedKey;
  }
  return (
    <details class="disclosure" open={rejected}>
      <summary class="muted">Sign in with a key</summary>
      <form class="stack" onSubmit={onSubmit}>
        {rejected && (
          <Notice tone="error" role="alert">
            That key was not accepted.
          </Notice>
        )}
        <TextField label="Operator key or token" type="password" required value={key} onChange={setKey} />
        <Button type="submit" variant="primary">
          Sign in
        </Button>
      </form>
    </details>
  );
}

export function SignIn({ expired }: { expired: boolean }): VNode {
  const rejected = typedKey === token.value;
  const showsExpiry = expired && !rejected;
  return (
    <UnauthenticatedLayout>
      <div class="stack tight">
        <Title text={showsExpiry ? "This link has expired" : "Sign in"} />
        <p class="muted">
          {showsExpiry && "Links to this page last only a short while. Your webhooks are not affected. "}
          Open it {showsExpiry && "again "}from your {productName} account to manage them.
        </p>
      </div>
      <KeyForm rejected={rejected} />
    </UnauthenticatedLayout>
  );
}
