import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isNotFound } from "../api/api-error.ts";
import { getJson } from "../api/request.ts";
import type { Endpoint } from "../api/types.ts";
import { updateQuery } from "../lib/route.ts";
import { useResource } from "../lib/use-resource.ts";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { getFilters } from "../ui/filters.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Loaded } from "../ui/states.tsx";
import { getEndpointName, listEndpoints } from "./endpoint-search.ts";

const MAX_RESULTS = 20;

/** A selection changes the route, which closes the dialog. */
function EndpointPicker(): VNode {
  const [search, setSearch] = useState("");
  const results = useResource(search, () => listEndpoints({ search, limit: MAX_RESULTS }));
  return (
    <Dialog title="Filter by endpoint" closeLabel="Cancel">
      <SearchInput label="Find an endpoint" placeholder="Description, URL or ID" value={search} onChange={setSearch} />
      <Loaded resource={results}>
        {({ items, nextCursor }) => (
          <div class="card link-list">
            <button type="button" onClick={() => updateQuery({ endpointId: null })}>
              <strong>Any endpoint</strong>
            </button>
            {items.map((endpoint) => (
              <button key={endpoint.id} type="button" onClick={() => updateQuery({ endpointId: endpoint.id })}>
                <strong class="truncate">{getEndpointName(endpoint)}</strong>
                {endpoint.description && <span class="hint truncate">{endpoint.url}</span>}
              </button>
            ))}
            {items.length === 0 && <p class="muted">No endpoint matches.</p>}
            {nextCursor && <p class="hint">More endpoints match. Type to narrow the list.</p>}
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

async function loadFilterLabel(endpointId: string | undefined): Promise<string> {
  if (!endpointId) return "Any endpoint";
  try {
    return getEndpointName(await getJson<Endpoint>(["endpoints", endpointId]));
  } catch (error) {
    if (isNotFound(error)) return "Deleted endpoint";
    throw error;
  }
}

export function EndpointFilter(): VNode {
  const { endpointId } = getFilters();
  const label =
    useResource(endpointId ?? null, () => loadFilterLabel(endpointId)).value ?? endpointId ?? "Any endpoint";
  return (
    <button
      type="button"
      class="select"
      aria-haspopup="dialog"
      aria-label={`Endpoint: ${label}`}
      onClick={() => openDialog(<EndpointPicker />)}
    >
      <span class="truncate">{label}</span>
    </button>
  );
}
