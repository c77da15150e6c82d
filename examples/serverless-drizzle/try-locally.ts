// Simulates the platform and a customer's server, whose first response is a 503.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

process.env.ALLOW_LOCAL_ENDPOINTS = "true";
const { db, hooks } = await import("./database.ts");
const { drainOnSchedule, placeOrder } = await import("./functions.ts");

let requestCount = 0;
const customer = createServer(async (request, response) => {
  const { type, data } = JSON.parse(await text(request));
  response.statusCode = requestCount++ === 0 ? 503 : 204;
  console.log(`received ${type} for ${data.total}, answered ${response.statusCode}`);
  response.end();
});
await once(customer.listen(0, "127.0.0.1"), "listening");

const tenantId = "acme";
const url = `http://127.0.0.1:${(customer.address() as AddressInfo).port}/`;
const endpoint = await hooks.endpoints.create({ tenantId, url, retry: { delays: ["1s"] } });

const background: Promise<unknown>[] = [];
const context = { waitUntil: (work: Promise<unknown>) => void background.push(work) };
const id = crypto.randomUUID();
await placeOrder(tenantId, { id, total: 42 }, context);
await placeOrder(tenantId, { id, total: 99 }, context).catch(() => console.log("a repeated order id was rolled back"));
await Promise.all(background);

while ((await hooks.deliveries.list({ endpointId: endpoint.id, status: "pending" })).items.length > 0) {
  await sleep(500);
  await drainOnSchedule();
}
const { items } = await hooks.deliveries.list({ endpointId: endpoint.id });
console.log(`deliveries: ${items.map(({ status }) => status)}`);

await hooks.endpoints.delete(endpoint.id);
await hooks.close();
await db.$client.end();
customer.close();
