import type { VNode } from "preact";
import { PERIODS, type TimeRange } from "../lib/time-range.ts";
import { type Options, TextField } from "./fields.tsx";

/** Without a maximum, a date input accepts years of six digits. */
const MAX_DATE = "9999-12-30";

export const RANGE_OPTIONS: Options = [
  ...PERIODS.map(({ name, label }) => [name, `Last ${label}`] as const),
  ["custom", "Custom range"],
];

interface CustomRangeProps {
  range: TimeRange;
  onChange: (changes: TimeRange) => void;
}

/** Dates and times are separate inputs, because `datetime-local` has an empty value until both are entered. */
export function CustomRange({ range, onChange }: CustomRangeProps): VNode | null {
  if (range.range !== "custom") return null;
  const { from, fromTime, to, toTime } = range;
  const bindField = (field: keyof TimeRange) => ({
    value: range[field] ?? "",
    onChange: (value: string) => onChange({ [field]: value }),
  });
  return (
    <div class="custom-range">
      <TextField
        label="From"
        type="date"
        max={MAX_DATE}
        required={!!(from || fromTime) || !to}
        {...bindField("from")}
      />
      <TextField label="From time" type="time" {...bindField("fromTime")} />
      <TextField label="Until" type="date" min={from} max={MAX_DATE} required={!!(to || toTime)} {...bindField("to")} />
      <TextField label="Until time" type="time" min={from === to ? fromTime : undefined} {...bindField("toTime")} />
      <p class="hint">Times are optional and in your time zone. Both ends are included.</p>
    </div>
  );
}
