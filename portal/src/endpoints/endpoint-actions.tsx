import type { VNode } from "preact";
import { postJson, sendRequest } from "../api/request.ts";
import type { Endpoint, VerifyResult } from "../api/types.ts";
import { type Scope, useScope } from "../lib/scope.ts";
import { ActionButton, Button } from "../ui/button.tsx";
import { openConfirmation } from "../ui/confirm.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Menu, type MenuItem } from "../ui/menu.tsx";
import { EndpointDialog } from "./endpoint-dialog.tsx";
import { getEndpointName } from "./endpoint-search.ts";
import { isDisabledByOperator } from "./endpoint-status.tsx";
import { RecoverDialog } from "./recover-dialog.tsx";
import { TestDialog } from "./test-dialog.tsx";

async function changeState({ id }: Endpoint, change: "pause" | "resume" | "enable" | "disable"): Promise<string> {
  await postJson(["endpoints", id, change]);
  return `Endpoint ${change}d`;
}

async function verifyEndpoint({ id }: Endpoint): Promise<string> {
  const { verified, error } = await postJson<VerifyResult>(["endpoints", id, "verify"]);
  if (!verified) throw new Error(`Not verified. ${error}`);
  return "Endpoint verified";
}

/** Events are not queued while an endpoint is disabled, so enabling it continues with their recovery. */
export function EnableButton({ endpoint, label }: { endpoint: Endpoint; label: string }): VNode {
  async function enableAndRecover(): Promise<string> {
    const message = await changeState(endpoint, "enable");
    openDialog(<RecoverDialog endpoint={{ ...endpoint, state: "active" }} previewOnOpen />);
    return message;
  }
  return (
    <ActionButton icon="play" action={enableAndRecover}>
      {label}
    </ActionButton>
  );
}

function StateButton({ endpoint }: { endpoint: Endpoint }): VNode {
  const { state, stateCause } = endpoint;
  if (state === "active")
    return (
      <ActionButton icon="pause" action={() => changeState(endpoint, "pause")}>
        Pause
      </ActionButton>
    );
  if (state === "disabled") return <EnableButton endpoint={endpoint} label="Enable" />;
  if (stateCause === "unverified")
    return (
      <ActionButton icon="check" action={() => verifyEndpoint(endpoint)}>
        Verify
      </ActionButton>
    );
  return (
    <ActionButton icon="play" action={() => changeState(endpoint, "resume")}>
      Resume
    </ActionButton>
  );
}

function getMenuItems(endpoint: Endpoint, { isOperator, getHref }: Scope): MenuItem[] {
  const confirmDisable = (): void =>
    openConfirmation({
      title: "Disable this endpoint?",
      consequence: "New events are no longer queued for it, and its tenant cannot enable it again.",
      label: "Disable endpoint",
      danger: true,
      action: () => changeState(endpoint, "disable"),
    });
  const confirmDelete = (): void =>
    openConfirmation({
      title: "Delete this endpoint?",
      consequence: `“${getEndpointName(endpoint)}” gets no more events, and its pending deliveries are cancelled. Its history stays. This cannot be undone.`,
      label: "Delete endpoint",
      danger: true,
      async action() {
        await sendRequest("DELETE", ["endpoints", endpoint.id]);
        location.hash = getHref(["endpoints"]);
        return "Endpoint deleted";
      },
    });
  const canDisable = isOperator && endpoint.state !== "disabled";
  return [
    { label: "Edit", icon: "edit", onSelect: () => openDialog(<EndpointDialog endpoint={endpoint} />) },
    { label: "Recover events", icon: "history", onSelect: () => openDialog(<RecoverDialog endpoint={endpoint} />) },
    ...(canDisable ? [{ label: "Disable", icon: "off" as const, onSelect: confirmDisable }] : []),
    { label: "Delete", icon: "trash", danger: true, onSelect: confirmDelete },
  ];
}

export function EndpointActions({ endpoint }: { endpoint: Endpoint }): VNode {
  const scope = useScope();
  const canChangeState = scope.isOperator || !isDisabledByOperator(endpoint);
  return (
    <>
      {canChangeState && (
        <Button variant="primary" icon="send" onClick={() => openDialog(<TestDialog endpoint={endpoint} />)}>
          Send test
        </Button>
      )}
      {canChangeState && <StateButton endpoint={endpoint} />}
      <Menu label="More actions" items={getMenuItems(endpoint, scope)} />
    </>
  );
}
