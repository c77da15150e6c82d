import type { ComponentChildren, VNode } from "preact";
import { useAction } from "../lib/use-action.ts";
import type { Options } from "./fields.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { runWithToast } from "./toast.tsx";

export interface ButtonProps {
  variant?: "primary" | "danger" | "quiet";
  icon?: IconName;
  /** The accessible name of a button whose content does not identify it, such as an icon. */
  label?: string;
  type?: "button" | "submit";
  busy?: boolean;
  disabled?: boolean;
  onClick?: () => unknown;
  children?: ComponentChildren;
}

/** Uses `aria-disabled`, because the `disabled` attribute would remove the keyboard focus from a pressed button. */
export function Button({
  variant,
  icon,
  label,
  type = "button",
  busy,
  disabled,
  onClick,
  children,
}: ButtonProps): VNode {
  const isDisabled = busy || disabled;
  const iconName = busy ? "busy" : icon;
  return (
    <button
      type={type}
      class={`button ${variant ?? ""} ${children ? "" : "square"}`}
      aria-label={label}
      title={label}
      aria-busy={busy}
      aria-disabled={isDisabled}
      onClick={(event) => (isDisabled ? event.preventDefault() : onClick?.())}
    >
      {iconName && <Icon name={iconName} />}
      {children}
    </button>
  );
}

/** Runs a mutation. A toast shows the message that `action` returns, or its error. */
export function ActionButton({ action, ...props }: ButtonProps & { action: () => Promise<string | undefined> }): VNode {
  const { isRunning, isBlocked, run } = useAction();
  return <Button {...props} busy={isRunning} disabled={isBlocked} onClick={() => run(() => runWithToast(action))} />;
}

interface SegmentedControlProps {
  label: string;
  options: Options;
  value: string;
  onChange: (value: string) => void;
}

export function SegmentedControl({ label, options, value, onChange }: SegmentedControlProps): VNode {
  return (
    <fieldset class="segments" aria-label={label}>
      {options.map(([option, optionLabel]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {optionLabel}
        </button>
      ))}
    </fieldset>
  );
}
