import * as fc from "fast-check";
import { expect } from "vitest";
import { CONTROL_STREAM } from "../../../src/store/schema/outbox-stream.ts";
import { onEachDatabase } from "../../support/fixtures.ts";
import { createRoutingHarness } from "./harness.ts";

const tenant = fc.constantFrom("a", "b", null);
const subscription = fc.record({
  types: fc.constantFrom(["*"], ["*"], ["x"], ["y"]),
  match: fc.constantFrom(null, null, { flag: true }),
});
const publication = fc.record({
  tenant: fc.oneof(tenant, tenant, fc.constant("broadcast")),
  type: fc.constantFrom("x", "y"),
  flag: fc.boolean(),
  count: fc.constantFrom(1, 1, 2, 9),
  // `legacy` leaves the outbox rows as the `send` of 0.1.0 writes them.
  mode: fc.constantFrom("plain", "plain", "late", "legacy"),
});

const createOperation = (weight, kind, input) => ({ weight, arbitrary: fc.record({ kind: fc.constant(kind), input }) });

const operation = fc.oneof(
  createOperation(10, "publish", publication),
  createOperation(2, "create", fc.record({ tenant, subscription })),
  createOperation(2, "update", fc.record({ index: fc.nat(), subscription })),
  createOperation(3, "commit", fc.nat()),
  createOperation(14, "route", fc.constantFrom(...Array(9).fill(null), "before", "after", "read", "race", "race")),
  createOperation(1, "restart", fc.constantFrom(2, 5, 16, 64)),
  createOperation(1, "advanceClock", fc.constant(5_000)),
);

function isSubscribed({ tenant, subscription }, event) {
  const { types, match } = subscription;
  const isTargeted = event.tenant === "broadcast" || event.tenant === tenant;
  return isTargeted && (types[0] === "*" || types[0] === event.type) && (!match || event.flag);
}

onEachDatabase((test, dialect) => {
  test.for([1, 2, 3, 4])(
    "each endpoint gets exactly its events, in commit order, across late commits, failures and restarts (seed %i)",
    { timeout: 120_000 },
    async (seed, { hooks, database, receiver }) => {
      const harness = await createRoutingHarness(database, 8);
      // Odd seeds also exhaust the time slices.
      harness.msPerClockRead = seed % 2;
      const endpoints = [];
      const openTransactions = [];
      /** For each event id, the operation that published it and the one that committed it. */
      const timings = new Map();
      let time = 0;

      const handlers = {
        async create({ tenant, subscription }) {
          const { id } = await hooks.endpoints.create({ url: receiver.url, tenantId: tenant, ...subscription });
          endpoints.push({ id, tenant, subscription, expectedIds: [] });
        },
        async update({ index, subscription }) {
          const endpoint = endpoints[index % endpoints.length];
          await hooks.endpoints.update(endpoint.id, subscription);
          endpoint.subscription = subscription;
        },
        async publish(event) {
          const isLate = event.mode === "late" && dialect !== "sqlite" && openTransactions.length < 3;
          const transaction = isLate ? await database.begin() : undefined;
          const input = { type: event.type, data: { flag: event.flag } };
          const ids = [];
          for (let index = 0; index < event.count; index++) {
            const options = transaction && { tx: transaction.tx };
            const { id } = await (event.tenant === "broadcast"
              ? hooks.broadcast(input, options)
              : hooks.send({ ...input, tenantId: event.tenant }, options));
            timings.set(id, { publishedAt: ++time, committedAt: time });
            ids.push(id);
          }
          for (const endpoint of endpoints) if (isSubscribed(endpoint, event)) endpoint.expectedIds.push(...ids);
          if (transaction) openTransactions.push({ transaction, ids });
          if (event.mode !== "legacy") return;
          // One key at a time: with a subquery MySQL may scan, and then waits for the rows of the open transactions.
          const rows = await database.query(`select seq, id from hooklane.events where id in ('${ids.join("', '")}')`);
          for (const { seq, id } of rows) {
            // Another shard can have the same seq.
            const isEvent = `exists (select 1 from hooklane.events e where e.seq = ${seq} and e.id = '${id}')`;
            await database.query(
              `update hooklane.outbox set stream = '${CONTROL_STREAM}' where seq = ${seq} and ${isEvent}`,
            );
          }
        },
        async commit(index) {
          for (const { transaction, ids } of openTransactions.splice(index % (openTransactions.length || 1), 1)) {
            await transaction.commit();
            await transaction.tx.end();
            for (const id of ids) timings.get(id).committedAt = ++time;
          }
        },
        async route(fault) {
          harness.intercept = async (name, _args, run) => {
            if (!fault || name !== (fault === "read" ? "read_outbox" : "route")) return run();
            if (fault === "after") await run();
            if (fault === "race") {
              await handlers.commit(0);
              await handlers.publish({ tenant: "broadcast", type: "x", flag: true, count: 1, mode: "plain" });
              return run();
            }
            throw new Error("Injected failure");
          };
          await harness.runBatch().catch((error) => expect(error.message).toBe("Injected failure"));
        },
        restart: (maxWork) => harness.restart(maxWork),
        advanceClock: (ms) => (harness.now += ms),
      };

      // More endpoints than a batch has deliveries, so that fan-outs are split.
      const initial = await fc.sample(fc.record({ tenant: fc.oneof(fc.constant("a"), tenant), subscription }), {
        seed,
        numRuns: 24,
      });
      for (const input of initial) await handlers.create(input);
      for (const { kind, input } of await fc.sample(operation, { seed, numRuns: 160 })) await handlers[kind](input);
      while (openTransactions.length > 0) await handlers.commit(0);
      await handlers.route(null);
      await harness.runUntilIdle();

      expect(harness.errors).toEqual([]);
      expect(await harness.countRows("outbox")).toBe(0);
      const deliveries = await harness.readDeliveries();
      for (const { id, expectedIds } of endpoints) {
        const deliveredIds = deliveries.get(id) ?? [];
        expect(deliveredIds.toSorted()).toEqual(expectedIds.toSorted());
        let latestPublishedAt = 0;
        for (const { publishedAt, committedAt } of deliveredIds.map((eventId) => timings.get(eventId))) {
          expect(committedAt).toBeGreaterThan(latestPublishedAt);
          latestPublishedAt = Math.max(latestPublishedAt, publishedAt);
        }
      }
      expect(await harness.countRows("deliveries")).toBeGreaterThan(500);
    },
  );
});
