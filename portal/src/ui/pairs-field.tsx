import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./button.tsx";
import { Input } from "./fields.tsx";

/** `redactedValue` is set if the server stores a value that it does not reveal. An empty `value` then keeps that value. */
export type Pair = [name: string, value: string, redactedValue?: string];

interface PairsFieldProps {
  label: string;
  hint: string;
  /** The name of one pair, such as "header". */
  noun: string;
  example: Pair;
  value: Pair[];
  onChange: (pairs: Pair[]) => void;
}

export function PairsField({ label, hint, noun, example, value: pairs, onChange }: PairsFieldProps): VNode {
  const fieldset = useRef<HTMLFieldSetElement>(null);
  const previousCount = useRef(pairs.length);
  // Move the focus to an added row, or to the Add button after a row is removed.
  useLayoutEffect(() => {
    const selector =
      pairs.length > previousCount.current ? ".row:nth-last-child(2) input" : ":scope > :last-child button";
    if (pairs.length !== previousCount.current) fieldset.current?.querySelector<HTMLElement>(selector)?.focus();
    previousCount.current = pairs.length;
  }, [pairs.length]);
  return (
    <fieldset class="field" ref={fieldset}>
      <legend class="label">{label}</legend>
      <p class="hint">{hint}</p>
      {pairs.map(([name, value, redactedValue], index) => (
        <div class="row" key={index}>
          <Input
            aria-label={`Name of ${noun} ${index + 1}`}
            placeholder={example[0]}
            required={value !== ""}
            // The stored value belongs to its name, so a rename needs a new value.
            readOnly={redactedValue !== undefined && value === ""}
            value={name}
            onChange={(newName) => onChange(pairs.with(index, [newName, value]))}
          />
          <Input
            aria-label={`Value of ${noun} ${index + 1}`}
            placeholder={redactedValue === undefined ? example[1] : "Unchanged"}
            value={value}
            onChange={(newValue) => onChange(pairs.with(index, [name, newValue, redactedValue]))}
          />
          <Button
            variant="quiet"
            icon="close"
            label={`Remove ${noun} ${index + 1}`}
            onClick={() => onChange(pairs.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div>
        <Button icon="plus" onClick={() => onChange([...pairs, ["", ""]])}>
          Add {noun}
        </Button>
      </div>
    </fieldset>
  );
}
