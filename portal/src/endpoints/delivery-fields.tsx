import type { VNode } from "preact";
import { Choice, SelectField, TextField } from "../ui/fields.tsx";
import type { Form } from "./advanced-fields.tsx";
import type { Ordering } from "./draft.ts";

export const ORDERINGS: Readonly<Record<Ordering, { label: string; hint: string }>> = {
  none: { label: "Any order", hint: "Events are sent in parallel." },
  all: { label: "One at a time, in order", hint: "An event that is being retried delays the later ones." },
  key: {
    label: "In order within each ordering key",
    hint: "An event that is being retried delays only the later ones with its key. Events without a key are not ordered.",
  },
};

export function OrderingField({ bindField }: Form): VNode {
  const { value, onChange } = bindField("ordered");
  return (
    <SelectField
      label="Order"
      hint={ORDERINGS[value].hint}
      options={Object.entries(ORDERINGS).map(([ordering, { label }]) => [ordering, label])}
      value={value}
      onChange={(ordering) => onChange(ordering as Ordering)}
    />
  );
}

export function BatchFields({ bindField, saved }: Form): VNode {
  const { value: batch, onChange } = bindField("batch");
  return (
    <>
      <Choice
        hint={'One request carries several events, as {"events": […]}. The receiver must expect that format.'}
        value={batch !== null}
        onChange={(isEnabled) => onChange(isEnabled ? (saved.batch ?? { maxEvents: "", maxWait: "" }) : null)}
      >
        Send events in batches
      </Choice>
      {batch && (
        <div class="field-row nested-fields">
          <TextField
            label="Maximum events"
            type="number"
            min={1}
            placeholder="100"
            value={batch.maxEvents}
            onChange={(maxEvents) => onChange({ ...batch, maxEvents })}
          />
          <TextField
            label="Maximum wait in seconds"
            type="number"
            min={0}
            step="any"
            placeholder="0"
            value={batch.maxWait}
            onChange={(maxWait) => onChange({ ...batch, maxWait })}
          />
        </div>
      )}
    </>
  );
}
