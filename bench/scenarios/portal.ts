import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Delivery, Hooklane } from "hooklane";
import { computeMedian } from "../harness/statistics.ts";
import { measureDuration } from "../harness/time.ts";
import type { Trial } from "../harness/trial.ts";
import type { Figures, Scenario } from "./scenario.ts";
import { HISTORY_MS, RARE_TYPE, seedHistory, vacuumAndCheckpoint } from "./seed-history.ts";
import { prepareHooklane } from "./throughput.ts";

const REPEATS = 41;
const DELIVERIES_PER_ENDPOINT = 20;
/** The largest `limit` that a page of the portal requests within one tenant. */
const MAX_PAGE_ITEMS = 100;
const DAY_MS = 86_400_000;

type Sample = Pick<Delivery, "id" | "eventId" | "endpointId"> & { cursor: string };

const formatStatsQuery = (days: number): string =>
  `since=${Date.now() - days * DAY_MS}&interval=${days === 1 ? "hour" : "day"}&timeZone=Asia/Kolkata`;

/** The API calls that the portal's pages make when they load, relative to `/v1/`. */
const CALLS: Record<string, (sample: Sample) => string> = {
  "overview, totals of 24 hours": () => `stats?${formatStatsQuery(1)}`,
  "overview, totals of 30 days": () => `stats?${formatStatsQuery(30)}`,
  "overview, failing endpoints": () => "endpoints?failing=true&state=active&limit=20",
  "overview, disabled endpoints": () => "endpoints?state=disabled&limit=20",
  "overview, recent deliveries": () => "deliveries?limit=8",
  endpoints: () => "endpoints?limit=25",
  "endpoints, search with many matches": () => "endpoints?search=127.0&limit=25",
  "endpoints, search without a match": () => "endpoints?search=unused&limit=25",
  endpoint: ({ endpointId }) => `endpoints/${endpointId}`,
  "endpoint, totals of 7 days": ({ endpointId }) => `endpoints/${endpointId}/stats?${formatStatsQuery(7)}`,
  "endpoint, recent deliveries": ({ endpointId }) => `deliveries?endpointId=${endpointId}&limit=8`,
  "endpoint, waiting deliveries": ({ endpointId }) => `deliveries/count?endpointId=${endpointId}&status=pending`,
  "endpoint, last failure": ({ endpointId }) => `deliveries?endpointId=${endpointId}&responseStatus=5xx&limit=10`,
  deliveries: () => "deliveries?limit=25",
  "deliveries, a later page": ({ cursor }) => `deliveries?limit=25&cursor=${encodeURIComponent(cursor)}`,
  "deliveries, failed": () => "deliveries?status=failed&limit=25",
  "deliveries, by response status": () => "deliveries?responseStatus=503&limit=25",
  "deliveries, by a response status without a match": () => "deliveries?responseStatus=418&limit=25",
  "deliveries, search by key": () => "deliveries?search=key-11&limit=25",
  // The smaller history has 10 of this type, and both pages must have the same length.
  "deliveries, search by type": () => `deliveries?search=${RARE_TYPE}&limit=10`,
  "deliveries, search without a match": () => "deliveries?search=unused&limit=25",
  delivery: ({ id }) => `deliveries/${id}`,
  "delivery, attempts": ({ id }) => `deliveries/${id}/attempts?limit=100`,
  "delivery, explanation": ({ eventId, endpointId }) => `events/${eventId}/explain?endpointId=${endpointId}`,
  events: () => "events?limit=25",
  "events, search by id": ({ eventId }) => `events?search=${eventId}&limit=25`,
  event: ({ eventId }) => `events/${eventId}`,
  "event, explanations": ({ eventId }) => `events/${eventId}/explain?limit=20`,
  "event, deliveries": ({ eventId }) => `deliveries?eventId=${eventId}&limit=25`,
};

const getFigureName = (call: string): string => `ms: ${call}`;

export const PORTAL_FIGURES: readonly string[] = Object.keys(CALLS).map(getFigureName);

/** Marks one endpoint in 20 as failing, and another one in 20 as disabled. */
const MARK_UNHEALTHY_ENDPOINTS = `
  update hooklane.lanes set failing_since = ${Date.now()} where endpoint_key % 20 = 0;
  update hooklane.endpoints set state = 'disabled' where key % 20 = 1;
  update hooklane.revisions set state = 'disabled' where endpoint_key % 20 = 1;`;

async function servePortalApi(hooks: Hooklane, tenantId: string): Promise<(path: string) => Promise<string>> {
  const { createHandler } = await import("hooklane/http");
  const handler = createHandler(hooks, {
    operatorKey: crypto.randomUUID(),
    tenants: { rateLimits: { requests: 1_000_000 } },
  });
  const server = createServer(handler.node).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const headers = { authorization: `Bearer ${(await handler.createToken({ tenantId })).token}` };
  return async (path) => {
    const response = await fetch(`http://127.0.0.1:${port}/v1/${path}`, { headers });
    const body = await response.text();
    if (!response.ok) throw new Error(`GET ${path} returned ${response.status}: ${body}`);
    return body;
  };
}

async function measurePortalCalls(trial: Trial, deliveries: number): Promise<Figures> {
  const { hooks } = await prepareHooklane(trial, { tenants: 1, perTenant: deliveries / DELIVERIES_PER_ENDPOINT });
  await seedHistory(trial.db, { deliveries });
  await trial.db.query(MARK_UNHEALTHY_ENDPOINTS);
  await vacuumAndCheckpoint(trial.db);
  const { tenantId } = (await hooks.endpoints.list({ limit: 1 })).items[0] ?? {};
  if (!tenantId) throw new Error("The seeded endpoints have no tenant.");
  const getText = await servePortalApi(hooks, tenantId);
  const { items, nextCursor } = JSON.parse(await getText(`deliveries?limit=1&until=${Date.now() - HISTORY_MS / 2}`));
  const sample: Sample = { ...items[0], cursor: nextCursor };
  return trial.measure(async () => {
    const durations = new Map(Object.keys(CALLS).map((name): [string, number[]] => [name, []]));
    // Interleaved, so that warm-up and noise affect every call equally.
    for (let round = 0; round < REPEATS; round++) {
      for (const [name, getPath] of Object.entries(CALLS)) {
        let body = "";
        durations.get(name)?.push(await measureDuration(async () => (body = await getText(getPath(sample)))));
        const itemCount = JSON.parse(body).items?.length;
        if (itemCount > MAX_PAGE_ITEMS || (itemCount === 0 && !/without a match|last failure/.test(name))) {
          throw new Error(`The call "${name}" returned ${itemCount} items.`);
        }
      }
    }
    return Object.fromEntries([...durations].map(([name, times]) => [getFigureName(name), computeMedian(times)]));
  });
}

/** The sizes ignore `--scale`: in a smaller history, the compared pages would differ in length. */
export const PORTAL: readonly Scenario[] = [10_000, 100_000].map((deliveries) => ({
  name: `portal-${deliveries / 1_000}k`,
  description: `the portal's API calls, with ${deliveries.toLocaleString("en")} deliveries and ${(deliveries / DELIVERIES_PER_ENDPOINT).toLocaleString("en")} endpoints in one tenant`,
  run: (trial) => measurePortalCalls(trial, deliveries),
}));
