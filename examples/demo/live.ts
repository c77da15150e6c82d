import { randomBytes, randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createHooklane, generateEncryptionKey, type Hooklane } from "hooklane";
import { createHandler } from "hooklane/http";
import { sqlite } from "hooklane/sqlite";
import { createClock } from "hooklane/testing";
import { createEventData, type EventType, events, eventTypes } from "./catalogue.ts";
import { ACCEPTED, addReceiver, type EventHandler, listen, UNAVAILABLE } from "./receiver.ts";

type Hooks = Hooklane<typeof events>;

const HOUR = 3_600_000;
const PAST_HOURS = 23;
const TYPES = Object.keys(events) as EventType[];

const respondReliably: EventHandler = () => sleep(randomInt(10, 40), ACCEPTED);
const respondUnreliably: EventHandler = () => sleep(randomInt(20, 90), Math.random() < 0.2 ? UNAVAILABLE : ACCEPTED);

let lastNumber = 2_000;

function publishRandomEvent(hooks: Hooks): Promise<unknown> {
  const number = ++lastNumber;
  const type = TYPES[randomInt(TYPES.length)] as EventType;
  const tenantId = number % 5 === 0 ? "globex" : "acme";
  return hooks.send({ tenantId, type, data: createEventData(type, number), correlationId: `req_${number}` });
}

/** Runs a shop that publishes until the process exits, and returns links to its portal. */
export async function startLiveDemo(): Promise<{ customer: string; operator: string }> {
  // The clock starts a day back and is advanced hourly, so that the charts have a day of real deliveries.
  const clock = createClock();
  const hooks = createHooklane({
    store: sqlite(":memory:"),
    events,
    encryptionKeys: [generateEncryptionKey()],
    retry: { delays: ["3s", "10s"], maxAttempts: 4 },
    breaker: { cooldown: "20s" },
    retention: { history: "25h" },
    network: { allowPrivate: ["127.0.0.0/8"], allowHttp: true },
    clock: { ...clock, offset: () => clock.offset() - PAST_HOURS * HOUR },
  });
  await hooks.migrate();

  const acme = hooks.tenant("acme");
  await addReceiver(acme, { description: "Order service (healthy)" }, respondReliably);
  await addReceiver(
    acme,
    { description: "Accounting sync (flaky)", types: ["invoice.*", "order.cancelled"] },
    respondUnreliably,
  );
  const failingServer = await addReceiver(
    acme,
    { description: "Old warehouse (dead)", types: ["shipment.*"] },
    respondReliably,
  );
  await addReceiver(hooks.tenant("globex"), { description: "Storefront" }, respondReliably);

  for (let hour = 0; hour < PAST_HOURS; hour++) {
    // It keeps its port and drops every connection, so that no other program can bind the port and receive its events.
    if (hour === PAST_HOURS - 2) failingServer.on("connection", (socket) => socket.destroy()).closeAllConnections();
    const orderCount = Math.round(32 - 18 * Math.cos((hour + 4) / 3.8)) + randomInt(8);
    await Promise.all(Array.from({ length: orderCount }, () => publishRandomEvent(hooks)));
    await hooks.drain();
    await clock.advance(HOUR);
  }
  await hooks.start();
  setInterval(() => void publishRandomEvent(hooks), 1_500);

  const portal = { name: "Demo Shop", color: "#4f46e5" };
  const handler = createHandler(hooks, { tokenSecret: randomBytes(32).toString("hex"), portal, eventTypes });
  const { url } = await listen(handler.node);
  const customer = await handler.createToken({ tenantId: "acme", expiresIn: "24h" });
  const operator = await handler.createToken({ operator: true, expiresIn: "24h" });
  return { customer: new URL(customer.url, url).href, operator: new URL(operator.url, url).href };
}
