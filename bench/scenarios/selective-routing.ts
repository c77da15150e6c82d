import type { EndpointChanges, EventInput } from "hooklane";
import type { HooklaneSender } from "../contenders/hooklane.ts";
import { runConcurrently } from "../harness/parallel.ts";
import type { Trial } from "../harness/trial.ts";
import type { Target } from "../receiver/targets.ts";
import { createEventSource } from "./events.ts";
import type { Figures, Scenario } from "./scenario.ts";
import { EVENT_COUNT, measureDeliveryRate } from "./throughput.ts";

const ENDPOINT_COUNT = 10_000;
const BATCH_SIZE = 1_000;

/** The subscription and event fields that select only the tenant's nth endpoint. */
interface Selector {
  getEndpointFields(n: number): EndpointChanges;
  getEventFields(n: number, endpointId: string): Partial<EventInput> & { data?: object };
}

const SELECTORS: Record<string, Selector> = {
  type: {
    getEndpointFields: (n) => ({ types: [`shop.${n}.*`] }),
    getEventFields: (n) => ({ type: `shop.${n}.order` }),
  },
  channel: {
    getEndpointFields: (n) => ({ channels: [`shop-${n}`] }),
    getEventFields: (n) => ({ channels: [`shop-${n}`] }),
  },
  match: {
    getEndpointFields: (n) => ({ match: { currency: "EUR", shop: n } }),
    getEventFields: (n) => ({ data: { shop: n } }),
  },
  id: { getEndpointFields: () => ({}), getEventFields: (_, endpointId) => ({ endpointIds: [endpointId] }) },
};

async function measureSelectiveDrain(trial: Trial, selector: Selector): Promise<Figures> {
  const [endpoints, events] = [trial.scaleCount(ENDPOINT_COUNT), trial.scaleCount(EVENT_COUNT)];
  const targets = await trial.createTargets(endpoints, { perTenant: endpoints });
  const { hooks } = (await trial.open()) as HooklaneSender;
  const ids: string[] = [];
  await runConcurrently(8, endpoints, async (n) => {
    ids[n] = (await hooks.endpoints.create({ ...(targets[n] as Target), ...selector.getEndpointFields(n) })).id;
  });
  const createBaseEvent = createEventSource({ tenants: 1 });
  const createEvent = (index: number): EventInput => {
    const [baseEvent, selectorFields] = [
      createBaseEvent(index),
      selector.getEventFields(index % endpoints, ids[index % endpoints] as string),
    ];
    return { ...baseEvent, ...selectorFields, data: { ...baseEvent.data, ...selectorFields.data } } as EventInput;
  };
  for (let first = 0; first < events; first += BATCH_SIZE) {
    await hooks.sendMany(
      Array.from({ length: Math.min(BATCH_SIZE, events - first) }, (_, offset) => createEvent(first + offset)),
    );
  }
  return measureDeliveryRate(trial, async () => {
    await hooks.start();
    return events;
  });
}

export const SELECTIVE_ROUTING: readonly Scenario[] = Object.entries(SELECTORS).map(([name, selector]) => ({
  name: `chosen-by-${name}`,
  description: `drain to 10,000 endpoints of one tenant, each event selecting one by ${name}`,
  run: (trial) => measureSelectiveDrain(trial, selector),
}));
