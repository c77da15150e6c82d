import type { Hooklane, TenantApi } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { getLatestDelivery, ping, sendAndDrain } from "./support.ts";

interface OtherTenantIds {
  endpointId: string;
  eventId: string;
  failed: string;
  pending: string;
}

const EMPTY_PAGE = { items: [], nextCursor: null };
const otherTenantEvent = { ...ping, tenantId: "theirs" };

/** For each method: its arguments, and its result or the code of its error. */
function createCases({ endpointId, eventId, failed, pending }: OtherTenantIds): Record<string, [unknown[], unknown][]> {
  const unknownEndpoint = [
    "pause",
    "resume",
    "disable",
    "enable",
    "rotateSecret",
    "revealSecret",
    "verify",
    "recover",
    "stats",
  ];
  const filters = [
    {},
    { endpointId },
    { type: "ping" },
    { correlationId: "c" },
    { idempotencyKey: "k" },
    ...[eventId, failed, "k", "c", "ping"].map((search) => ({ search })),
  ];
  const createListCases = (queries: object[], result: unknown): [unknown[], unknown][] => [
    ...queries.map((query): [unknown[], unknown] => [[query], result]),
    [[{ tenantId: "theirs" }], "INVALID_INPUT"],
    [[{ tenantId: null }], "INVALID_INPUT"],
  ];
  const statuses = ["pending", "failed", "delivered"].map((status) => ({ status }));
  return {
    // First, because the calls below add entries for the calling tenant.
    "audit.list": createListCases([{}, { action: "endpoint.created" }], EMPTY_PAGE),
    ...Object.fromEntries(unknownEndpoint.map((name) => [`endpoints.${name}`, [[[endpointId], "NOT_FOUND"]]])),
    "endpoints.create": [[[{ url: "http://127.0.0.1:1", tenantId: "theirs" }], "INVALID_INPUT"]],
    "endpoints.get": [[[endpointId], null]],
    "endpoints.list": createListCases([{}, { failing: true }], EMPTY_PAGE),
    "endpoints.update": [[[endpointId, { description: "mine" }], "NOT_FOUND"]],
    "endpoints.delete": [[[endpointId], false]],
    "endpoints.sendTest": [[[endpointId], null]],
    "events.get": [[[eventId], null]],
    "events.list": createListCases(filters, EMPTY_PAGE),
    "events.replay": [[[eventId], "NOT_FOUND"]],
    "events.cancel": [[[eventId], "NOT_FOUND"]],
    "events.explain": [[[eventId], "NOT_FOUND"]],
    "deliveries.get": [[[failed], null]],
    "deliveries.list": createListCases([...filters, ...statuses, { eventId }], EMPTY_PAGE),
    "deliveries.attempts": [[[failed], []]],
    "deliveries.listAttempts": [[[failed], EMPTY_PAGE]],
    "deliveries.count": createListCases([...filters, ...statuses, { eventId }], { count: 0, hasMore: false }),
    "deliveries.retryNow": [[[pending], false]],
    "deliveries.cancelPending": createListCases([...filters.slice(1), { until: "2999-01-01" }, { search: pending }], {
      matched: 0,
      cancelled: 0,
    }),
    "deliveries.retry": [[[failed], false]],
    "deliveries.retryFailed": createListCases([...filters, { eventId }], { matched: 0, retried: 0, skipped: 0 }),
    "deliveries.cancel": [[[pending], false]],
    stats: createListCases([{}], expect.objectContaining({ attempts: 0 })),
    erase: createListCases([{}, { subject: "ann" }], { eventsErased: 0, responsesErased: 0, deliveriesCancelled: 0 }),
    send: [
      [[otherTenantEvent], "INVALID_INPUT"],
      [[{ ...ping, endpointIds: [endpointId], idempotencyKey: "k" }], expect.objectContaining({ reused: false })],
    ],
    sendMany: [[[[otherTenantEvent]], "INVALID_INPUT"]],
    sendSync: [[[otherTenantEvent, { tx: {} }], "INVALID_INPUT"]],
  };
}

function listMethods(api: object, prefix = ""): [string, (...args: unknown[]) => unknown][] {
  return Object.entries(api).flatMap(([key, value]) =>
    typeof value === "function" ? [[prefix + key, value]] : listMethods(value, `${prefix}${key}.`),
  );
}

async function readAllLists(api: TenantApi) {
  return [await api.endpoints.list(), await api.events.list(), await api.deliveries.list()];
}

onEachDatabase((test) => {
  test("no method of the tenant-bound API reaches another tenant", async ({ hooks, receiver }) => {
    const otherTenant = hooks.tenant("theirs");
    const { id: endpointId } = await otherTenant.endpoints.create({ url: receiver.url, retry: { delays: ["1d"] } });
    receiver.replyWith(204, 400, 503);
    await sendAndDrain(hooks, otherTenantEvent);
    const eventId = await sendAndDrain(hooks, {
      ...otherTenantEvent,
      correlationId: "c",
      idempotencyKey: "k",
      subject: "ann",
    });
    const failed = (await getLatestDelivery(otherTenant, eventId)).id;
    const pending = (await getLatestDelivery(otherTenant, await sendAndDrain(hooks, otherTenantEvent))).id;
    const before = await readAllLists(otherTenant);

    const methods = new Map(listMethods(hooks.tenant("mine")));
    const covered = createCases({ endpointId, eventId, failed, pending });
    expect(Object.keys(covered).sort()).toEqual([...methods.keys()].sort());
    for (const [name, cases] of Object.entries(covered)) {
      for (const [args, expected] of cases) {
        const result = await (async () => methods.get(name)?.(...args))().catch(({ code }) => code);
        expect(result, `${name}(${JSON.stringify(args)})`).toEqual(expected);
      }
    }
    await hooks.drain();
    expect(await readAllLists(otherTenant)).toEqual(before);
  });

  test("ids and cursors are valid in every process, and reveal no row count", async ({ open, receiver }) => {
    async function readIdsAndCursors(api: TenantApi) {
      const pages = await Promise.all(
        [api.endpoints, api.events, api.deliveries].map(({ list }) => list({ limit: 1 })),
      );
      return [pages[2].items[0].id, ...pages.map(({ nextCursor }) => nextCursor)];
    }
    async function seedAndRead(hooks: Hooklane) {
      const ownTenant = hooks.tenant("mine");
      for (let count = 0; count < 2; count++) await ownTenant.endpoints.create({ url: receiver.url });
      await ownTenant.sendMany([ping, ping]);
      await hooks.drain();
      return readIdsAndCursors(ownTenant);
    }
    const idsAndCursors = await seedAndRead(await open());
    expect(await readIdsAndCursors((await open()).tenant("mine"))).toEqual(idsAndCursors);

    // The same rows in two further databases.
    const [first, second] = [await open({ store: sqlite(":memory:") }), await open({ store: sqlite(":memory:") })];
    expect(new Set([...idsAndCursors, ...(await seedAndRead(first)), ...(await seedAndRead(second))]).size).toBe(
      3 * idsAndCursors.length,
    );
    expect(await first.deliveries.get(idsAndCursors[0])).toBeNull();
    expect(await first.deliveries.get("1")).toBeNull();
    await expect(first.endpoints.list({ cursor: idsAndCursors[1] })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });

  test("a broadcast reveals no other tenant's endpoints", async ({ hooks, receiver }) => {
    const ownTenant = hooks.tenant("mine");
    const ownEndpointId = (await ownTenant.endpoints.create({ url: `${receiver.url}/mine` })).id;
    const foreignEndpointId = (await hooks.endpoints.create({ tenantId: "theirs", url: `${receiver.url}/theirs` })).id;
    const untargetedId = (await hooks.broadcast(ping)).id;
    const bothTargetedId = (await hooks.broadcast({ ...ping, endpointIds: [ownEndpointId, foreignEndpointId] })).id;
    const foreignTargetedId = (await hooks.broadcast({ ...ping, endpointIds: [foreignEndpointId] })).id;
    await sendAndDrain(hooks);

    expect((await ownTenant.events.list()).items).toMatchObject([
      { id: bothTargetedId, broadcast: true, endpointIds: [ownEndpointId] },
      { id: untargetedId, endpointIds: null },
    ]);
    expect(await ownTenant.events.get(foreignTargetedId)).toBeNull();
    expect((await hooks.events.explain(bothTargetedId)).items).toHaveLength(2);
    const idsAndCursors = [
      await ownTenant.events.get(bothTargetedId),
      await ownTenant.events.explain(bothTargetedId),
      await ownTenant.events.explain(bothTargetedId, { endpointId: foreignEndpointId }),
      await ownTenant.events.replay(untargetedId),
      await ownTenant.events.replay(untargetedId, { endpointIds: [ownEndpointId, foreignEndpointId] }),
      await ownTenant.deliveries.list({ eventId: untargetedId }),
    ];
    expect(JSON.stringify(idsAndCursors)).toContain(ownEndpointId);
    expect(JSON.stringify(idsAndCursors)).not.toMatch(new RegExp(`${foreignEndpointId}|theirs`));
    expect(await ownTenant.events.list({ endpointId: foreignEndpointId })).toEqual(EMPTY_PAGE);
    expect((await hooks.deliveries.list({ endpointId: foreignEndpointId })).items).toHaveLength(3);
  });
});
