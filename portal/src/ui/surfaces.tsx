import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "neutral" | "success" | "warn" | "error" | "info";

interface CardProps {
  title?: string;
  actions?: ComponentChildren;
  /** Removes the padding, for content such as a table. */
  flush?: boolean;
  children: ComponentChildren;
}

export function Card({ title, actions, flush, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={title}>
      {title && (
        <header class="card-head">
          <h2>{title}</h2>
          <div class="cluster">{actions}</div>
        </header>
      )}
      {flush ? children : <div class="card-body">{children}</div>}
    </section>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <span class="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function Chips({ items, maxItems = items.length }: { items: readonly string[]; maxItems?: number }): VNode {
  return (
    <span class="chips">
      {items.slice(0, maxItems).map((item) => (
        <code key={item} class="chip">
          {item}
        </code>
      ))}
      {items.length > maxItems && <span class="muted">+{items.length - maxItems}</span>}
    </span>
  );
}

const NOTICE_ICONS: Record<Tone, IconName> = {
  neutral: "info",
  info: "info",
  success: "done",
  warn: "alert",
  error: "alert",
};

interface NoticeProps {
  tone: Tone;
  title?: string;
  role?: "alert" | "status";
  action?: ComponentChildren;
  footer?: ComponentChildren;
  children?: ComponentChildren;
}

export function Notice({ tone, title, role, action, footer, children }: NoticeProps): VNode {
  return (
    <div class="notice" data-tone={tone} role={role}>
      <div class="notice-text">
        <Icon name={NOTICE_ICONS[tone]} />
        <div>
          {title && <strong>{title}</strong>}
          <p class={title ? "muted" : undefined}>{children}</p>
        </div>
      </div>
      {action}
      {footer && <div class="notice-footer">{footer}</div>}
    </div>
  );
}

export interface Figure {
  label: string;
  value: string;
  note: string;
  /** The list of the rows that `value` counts. */
  href?: string;
  tone?: Tone | undefined;
}

export function Figures({ figures }: { figures: readonly Figure[] }): VNode {
  return (
    <dl class="card figures">
      {figures.map(({ label, value, note, href, tone }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class="figure-value" data-tone={tone}>
            {href ? <a href={href}>{value}</a> : value}
          </dd>
          <dd class="hint">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Properties with a falsy value are omitted. */
export function PropertyList({ properties }: { properties: Readonly<Record<string, ComponentChildren>> }): VNode {
  return (
    <dl class="property-list">
      {Object.entries(properties)
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
