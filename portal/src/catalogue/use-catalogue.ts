import { getJson } from "../api/request.ts";
import type { EventType } from "../api/types.ts";
import { type Resource, useResource } from "../lib/use-resource.ts";

export function useCatalogue(): Resource<EventType[]> {
  return useResource(null, async () => (await getJson<{ items: EventType[] }>(["event-types"])).items);
}
