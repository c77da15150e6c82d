import type { ComponentChildren, VNode } from "preact";
import { isNotFound } from "../api/api-error.ts";
import { type Resource, refreshAll } from "../lib/use-resource.ts";
import { Button } from "./button.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { Notice, type Tone } from "./surfaces.tsx";

interface EmptyProps {
  icon: IconName;
  tone?: Tone;
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Empty({ icon, tone, title, action, children }: EmptyProps): VNode {
  return (
    <div class="empty" data-tone={tone}>
      <span class="empty-mark">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}

export function NotFound(): VNode {
  return (
    <Empty
      icon="search"
      tone="neutral"
      title="Not found"
      action={
        <a class="button" href="#/">
          Go to the overview
        </a>
      }
    >
      There is nothing at this address. It may have been deleted, or belong to another account.
    </Empty>
  );
}

export function Failure({ error }: { error: Error }): VNode {
  if (isNotFound(error)) return <NotFound />;
  const retry = (
    <Button icon="retry" onClick={refreshAll}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <Empty icon="alert" tone="error" title="This could not be loaded" action={retry}>
        {error.message}
      </Empty>
    </div>
  );
}

export function Skeleton(): VNode {
  return (
    <div class="skeleton" role="progressbar" aria-label="Loading">
      <span />
      <span />
      <span />
      <span />
      <span />
    </div>
  );
}

interface LoadedProps<Value> {
  resource: Resource<Value>;
  /** Renders the loading and error states in a card, for content that renders its own cards. */
  framed?: boolean;
  children: (value: Value) => ComponentChildren;
}

export function Loaded<Value>({ resource: { value, error }, framed, children }: LoadedProps<Value>): VNode {
  if (value === undefined)
    return <div class={framed ? "card" : undefined}>{error ? <Failure error={error} /> : <Skeleton />}</div>;
  return (
    <>
      {error && (
        <Notice tone="warn" role="status">
          This may be out of date. {error.message}
        </Notice>
      )}
      {children(value)}
    </>
  );
}
