import type { ComponentChildren, InputHTMLAttributes, VNode } from "preact";
import { useId } from "preact/hooks";

interface Labelled {
  label: string;
  hint?: string | undefined;
}

interface Bound<Value> {
  value: Value;
  onChange: (value: Value) => void;
}

interface ControlIds {
  id: string;
  "aria-describedby": string | undefined;
}

function Field({ label, hint, children }: Labelled & { children: (ids: ControlIds) => VNode }): VNode {
  const id = useId();
  return (
    <div class="field">
      <label class="label" for={id}>
        {label}
      </label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && (
        <p class="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

/** Not `Omit`, which would merge the attributes of all types of input into one. */
type DistributiveOmit<Union, Key extends string> = Union extends unknown ? Omit<Union, Key> : never;

type InputProps = Bound<string> &
  DistributiveOmit<InputHTMLAttributes<HTMLInputElement>, "value" | "onChange" | "label">;

export function Input({ onChange, ...attributes }: InputProps): VNode {
  return (
    <input
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      {...attributes}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

export function TextField({ label, hint, ...input }: Labelled & InputProps): VNode {
  return (
    <Field label={label} hint={hint}>
      {(ids) => <Input {...ids} {...input} />}
    </Field>
  );
}

interface SecretFieldProps extends Labelled, Bound<string> {
  required: boolean;
  /** Set if the server stores a value. `value` equals it while that value is kept, and the input is then empty. */
  redactedValue: string | undefined;
}

/** A write-only credential. */
export function SecretField({ redactedValue, required, value, onChange, ...labelled }: SecretFieldProps): VNode {
  const isKept = value === redactedValue;
  return (
    <div class="stack tight">
      <TextField
        {...labelled}
        type="password"
        // With "off", browsers would still insert the password that they saved for this site.
        autocomplete="new-password"
        required={required && !isKept}
        placeholder={isKept ? "Unchanged" : undefined}
        value={isKept ? "" : value}
        onChange={(text) => onChange(text || (redactedValue ?? ""))}
      />
      {!required && redactedValue !== undefined && (
        <Choice value={value === ""} onChange={(isRemoved) => onChange(isRemoved ? "" : redactedValue)}>
          Remove the saved {labelled.label.toLowerCase()}
        </Choice>
      )}
    </div>
  );
}

export function JsonField({
  label,
  hint,
  onChange,
  ...attributes
}: Labelled & Bound<string> & { rows: number }): VNode {
  return (
    <Field label={label} hint={hint}>
      {(ids) => (
        <textarea
          {...ids}
          {...attributes}
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

/** Pairs of value and label. */
export type Options = readonly (readonly [string, string])[];

type SelectProps = Bound<string> & Partial<ControlIds> & { options: Options; "aria-label"?: string };

export function Select({ options, onChange, ...attributes }: SelectProps): VNode {
  return (
    <select {...attributes} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function SelectField({ label, hint, ...select }: Labelled & SelectProps): VNode {
  return (
    <Field label={label} hint={hint}>
      {(ids) => <Select {...ids} {...select} />}
    </Field>
  );
}

interface ChoiceProps extends Bound<boolean> {
  /** Makes it a radio button of this group. */
  group?: string;
  hint?: string | null | undefined;
  disabled?: boolean;
  children: ComponentChildren;
}

export function Choice({ group, value, onChange, hint, disabled, children }: ChoiceProps): VNode {
  return (
    <label class="choice">
      <input
        type={group ? "radio" : "checkbox"}
        name={group}
        checked={value}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span>
        {children}
        {hint && <span class="hint">{hint}</span>}
      </span>
    </label>
  );
}
