import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { EventType } from "../api/types.ts";
import { Input } from "../ui/fields.tsx";

/** Returns the matching event types and the search input. */
export function useTypeSearch(catalogue: readonly EventType[]): [matches: EventType[], searchInput: VNode] {
  const [search, setSearch] = useState("");
  const query = search.trim().toLowerCase();
  const searchInput = (
    <Input
      type="search"
      aria-label="Find an event type"
      placeholder="Find an event type"
      value={search}
      onChange={setSearch}
      // Enter would submit the enclosing form.
      onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
    />
  );
  return [
    catalogue.filter(({ type, description }) => `${type} ${description ?? ""}`.toLowerCase().includes(query)),
    searchInput,
  ];
}
