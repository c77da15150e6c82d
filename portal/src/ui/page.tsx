import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { restoreListQuery } from "../lib/route.ts";
import { productName } from "../lib/theme.ts";
import { Icon } from "./icon.tsx";

export interface Link {
  label: string;
  href: string;
}

/** Receives the focus after a navigation, but not on the first load, when an iframe would take it from its parent page. */
export function Title({ text }: { text: string }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (navigator.userActivation.hasBeenActive && document.hasFocus()) heading.current?.focus({ preventScroll: true });
  }, []);
  useEffect(() => {
    document.title = `${text} · ${productName} Webhooks`;
  }, [text]);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {text}
    </h1>
  );
}

interface PageProps {
  title: string;
  badge?: ComponentChildren;
  subtitle?: ComponentChildren;
  /** The list that contains this item. The link restores its filters and pagination. */
  back?: Link;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, badge, subtitle, back, actions, children }: PageProps): VNode {
  return (
    <>
      <header class="page-head">
        <div class="page-title">
          {back && (
            <a class="back" href={restoreListQuery(back.href)}>
              <Icon name="back" />
              {back.label}
            </a>
          )}
          <div class="cluster">
            <Title text={title} />
            {badge}
          </div>
          {subtitle && <p>{subtitle}</p>}
        </div>
        {actions && <div class="cluster">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Tabs({ label, links, current }: { label: string; links: readonly Link[]; current: string }): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {links.map(({ label, href }) => (
        <a key={href} href={href} aria-current={href === current ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
