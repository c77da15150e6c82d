import { randomInt } from "node:crypto";
import * as z from "zod";

const order = z.object({
  id: z.string().describe("The order's number."),
  total: z.int().describe("In cents, with tax."),
  currency: z.enum(["EUR", "USD"]),
  items: z.array(z.object({ sku: z.string(), quantity: z.int() })).describe("What was ordered."),
});
const invoice = z.object({ id: z.string(), orderId: z.string(), amount: z.int().describe("In cents.") });
const shipment = z.object({ orderId: z.string(), carrier: z.string(), trackingCode: z.string().optional() });

export const events = {
  "order.created": order,
  "order.cancelled": order,
  "invoice.paid": invoice,
  "invoice.overdue": invoice,
  "shipment.dispatched": shipment,
};

export type EventType = keyof typeof events;

export function createOrder(number: number): z.infer<typeof order> {
  const quantity = randomInt(1, 5);
  return { id: `ord_${number}`, total: quantity * 2450, currency: "EUR", items: [{ sku: "MUG-01", quantity }] };
}

export function createEventData(type: EventType, number: number): z.infer<(typeof events)[EventType]> {
  const { id: orderId, total: amount } = createOrder(number);
  if (type.startsWith("invoice.")) return { id: `inv_${number}`, orderId, amount };
  return type.startsWith("order.") ? createOrder(number) : { orderId, carrier: "post", trackingCode: `RR${number}` };
}

const DESCRIPTIONS: Record<EventType, string> = {
  "order.created": "A customer has placed an order.",
  "order.cancelled": "An order was cancelled before it shipped.",
  "invoice.paid": "An invoice was paid in full.",
  "invoice.overdue": "An invoice has passed its due date.",
  "shipment.dispatched": "A parcel has left the warehouse.",
};

/** What the portal shows beside each schema. */
export const eventTypes = Object.fromEntries(
  Object.entries(DESCRIPTIONS).map(([type, description]) => [
    type,
    { description, example: createEventData(type as EventType, 1042) },
  ]),
);
