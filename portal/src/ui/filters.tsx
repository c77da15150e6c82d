import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { type Query, route, updateQuery } from "../lib/route.ts";
import { getRangeBounds } from "../lib/time-range.ts";
import { LIVE_INTERVAL_MS } from "../lib/use-resource.ts";
import { Button } from "./button.tsx";
import { type Options, Select } from "./fields.tsx";
import { CustomRange, RANGE_OPTIONS } from "./range.tsx";
import { SearchInput } from "./search-input.tsx";
import { Empty } from "./states.tsx";

const FILTER_NAMES = [
  "q",
  "show",
  "status",
  "responseStatus",
  "endpointId",
  "action",
  "targetId",
  "tenantId",
  "range",
  "from",
  "fromTime",
  "to",
  "toTime",
] as const;

type FilterName = (typeof FILTER_NAMES)[number];

export type Filters = Readonly<Partial<Record<FilterName, string>>>;

/** Reads the filters from the URL. A component that calls it renders again when they change. */
export function getFilters(): Filters {
  return Object.fromEntries([...route.value.query].filter(([name]) => FILTER_NAMES.includes(name as FilterName)));
}

/** Call it for each request, because the bounds of a period such as "Last hour" depend on the current time. */
export function toApiQuery(filters: Filters): Query {
  const { q, endpointId, status, responseStatus } = filters;
  return {
    search: q?.trim() || undefined,
    endpointId,
    status,
    responseStatus: Number(responseStatus) || responseStatus,
    ...getRangeBounds(filters),
  };
}

/** Highlights an incomplete date or time, which the list's query omits, and returns whether there is none. */
export function validateFilters(): boolean {
  return document.querySelector<HTMLFormElement>("form.filters")?.reportValidity() ?? true;
}

export function FilterSelect({ name, label, options }: { name: FilterName; label: string; options: Options }): VNode {
  const value = getFilters()[name] ?? "";
  const isListed = options.some(([option]) => option === value);
  return (
    <Select
      aria-label={label}
      options={isListed ? options : [...options, [value, value]]}
      value={value}
      onChange={(selected) => updateQuery({ [name]: selected })}
    />
  );
}

export function FilterInput({ name, label }: { name: FilterName; label: string }): VNode {
  const value = getFilters()[name] ?? "";
  return (
    <SearchInput label={label} placeholder={label} value={value} onChange={(text) => updateQuery({ [name]: text })} />
  );
}

export function TimeFilter(): VNode {
  return (
    <>
      <FilterSelect name="range" label="Time" options={[["", "Any time"], ...RANGE_OPTIONS]} />
      <CustomRange range={getFilters()} onChange={(changes) => updateQuery({ ...changes })} />
    </>
  );
}

interface FilterBarProps {
  label?: string;
  placeholder: string;
  children?: ComponentChildren;
}

export function FilterBar({ label = "Search", placeholder, children }: FilterBarProps): VNode {
  return (
    <search>
      <form class="filters" onSubmit={(event) => event.preventDefault()}>
        <SearchInput
          label={label}
          placeholder={placeholder}
          value={getFilters().q ?? ""}
          onChange={(q) => updateQuery({ q })}
        />
        {children}
      </form>
    </search>
  );
}

/** The search and time range that the lists of events and deliveries share. */
export function HistoryFilterBar({ children }: { children: ComponentChildren }): VNode {
  return (
    <FilterBar placeholder="Any ID, idempotency key or event type">
      {children}
      <TimeFilter />
    </FilterBar>
  );
}

export function NoMatches({ noun, hint }: { noun: string; hint?: ComponentChildren }): VNode {
  const clearFilters = (): void => updateQuery(Object.fromEntries(FILTER_NAMES.map((name) => [name, null])));
  return (
    <Empty
      icon="search"
      tone="neutral"
      title={`No ${noun} match`}
      action={<Button onClick={clearFilters}>Clear filters</Button>}
    >
      {hint || "Try other filters, or clear them to see everything."}
    </Empty>
  );
}

/** Returns a list's polling interval, and the button that toggles polling. */
export function useLiveUpdates(): [intervalMs: number, toggle: VNode] {
  const [isLive, setIsLive] = useState(true);
  const toggle = (
    <button
      type="button"
      class="button"
      aria-pressed={isLive}
      title="Show new entries as they arrive"
      onClick={() => setIsLive(!isLive)}
    >
      <span class="dot" data-tone={isLive ? "success" : "neutral"} />
      Live updates {!isLive && <span aria-hidden="true">off</span>}
    </button>
  );
  return [isLive ? LIVE_INTERVAL_MS : 0, toggle];
}
