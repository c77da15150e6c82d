import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "./icon.tsx";

export interface MenuItem {
  label: string;
  icon: IconName;
  danger?: boolean;
  onSelect: () => void;
}

export function Menu({ label, items }: { label: string; items: readonly MenuItem[] }): VNode {
  const [open, setOpen] = useState(false);
  const trigger = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => list.current?.querySelector("button")?.focus(), [open]);

  function closeMenu(): void {
    trigger.current?.focus();
    setOpen(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape" || event.key === "Tab") {
      closeMenu();
      return;
    }
    const buttons = [...(list.current?.children ?? [])] as HTMLElement[];
    const focusedIndex = buttons.indexOf(event.target as HTMLElement);
    const target = { ArrowDown: (focusedIndex + 1) % buttons.length, ArrowUp: focusedIndex - 1, Home: 0, End: -1 }[
      event.key
    ];
    if (target === undefined) return;
    event.preventDefault();
    buttons.at(target)?.focus();
  }

  function onFocusOut({ relatedTarget }: FocusEvent): void {
    if (!trigger.current?.parentElement?.contains(relatedTarget as Node | null)) setOpen(false);
  }

  return (
    <div class="menu">
      <button
        ref={trigger}
        type="button"
        class="button square"
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Icon name="more" />
      </button>
      {open && (
        <div ref={list} role="menu" aria-label={label} onKeyDown={onKeyDown} onFocusOut={onFocusOut}>
          {items.map((item) => (
            <button
              key={item.label}
              type="button"
              role="menuitem"
              tabIndex={-1}
              data-tone={item.danger ? "error" : undefined}
              onClick={() => {
                closeMenu();
                item.onSelect();
              }}
            >
              <Icon name={item.icon} />
              {item.label}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
