import type { Hooklane } from "hooklane";

export async function getDelivery(hooks: Hooklane, eventId: string) {
  return (await hooks.deliveries.list({ eventId })).items[0];
}

/** Sends one event, drains, and returns the event's first delivery. */
export async function deliverEvent(hooks: Hooklane, event: object = {}) {
  const { id } = await hooks.send({ type: "order.created", data: { id: 1 }, ...event });
  await hooks.drain();
  return getDelivery(hooks, id);
}

export const createEvents = (count: number, getFields = (_index: number) => ({})) =>
  Array.from({ length: count }, (_, index) => ({ type: "order.created", data: index, ...getFields(index) }));
