import { Webhook } from "standardwebhooks";
import { Webhook as SvixWebhook } from "svix";
import { expect, test as plainTest, vi } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { createFeatureHandler, createSvixApplication, FEATURE_OPTIONS, PREVIOUS_SECRET } from "./feature-data.ts";
import { OPTIONS, SECRET } from "./fixture-data.ts";
import { hashMigration } from "./migration-hash.ts";
import { restoreSnapshot } from "./snapshots.ts";
import V2_HASHES from "./v2.hashes.json" with { type: "json" };

/** The released formats. */
const VERSIONS = [1, 2];
const FIRST_MYSQL_VERSION = 2;

plainTest.for([
  [1, "postgres", "fcfbe836d13073fa"],
  [1, "sqlite", "ffeeb5aaa893d64c"],
  [2, "postgres", V2_HASHES.postgres],
  [2, "sqlite", V2_HASHES.sqlite],
])("migration %i renders the SQL that made its snapshot on %s", ([version, dialect, expectedHash]) => {
  expect(hashMigration(version, dialect)).toBe(expectedHash);
});

/** Omits the data of `populateFeatures`. */
const omitFeatures = ({ items }) => items.filter(({ tenantId }) => tenantId !== "features");

onEachDatabase((test, dialect) => {
  test.override({ isDatabaseEmpty: true });

  test.for(VERSIONS.filter((version) => dialect !== "mysql" || version >= FIRST_MYSQL_VERSION))(
    "a database of format %i is read completely, and its pending deliveries are sent",
    async (version, { open, database, receiver }) => {
      await restoreSnapshot(database, version);
      const hooks = await open(OPTIONS);
      const summarizeDeliveries = async () =>
        Object.fromEntries(
          omitFeatures(await hooks.deliveries.list()).map(({ eventType, status, attempts }) => [
            eventType,
            `${status} ${attempts}`,
          ]),
        );
      expect(await summarizeDeliveries()).toEqual({
        delivered: "delivered 1",
        failed: "failed 1",
        retrying: "pending 1",
        held: "pending 0",
      });
      const [{ metadata }] = (await hooks.endpoints.list({ tenantId: "active" })).items;
      expect((await hooks.deliveries.list({ status: "failed" })).items).toMatchObject([
        { id: metadata.failedDeliveryId, lastAttempt: { responseStatus: 400, responseBody: "failed" } },
      ]);
      expect(
        await hooks.send({ type: "delivered", tenantId: "active", idempotencyKey: "delivered", data: {} }),
      ).toMatchObject({ reused: true });

      for (const { id } of omitFeatures(await hooks.endpoints.list())) {
        await hooks.endpoints.update(id, { url: receiver.url });
        await hooks.endpoints.resume(id);
      }
      await hooks.send({ type: "new", tenantId: "paused", data: { text: "é😀" } });
      await hooks.drain();

      expect(await summarizeDeliveries()).toMatchObject({
        failed: "failed 1",
        retrying: "delivered 2",
        held: "delivered 1",
        unrouted: "delivered 1",
        new: "delivered 1",
      });
      const bodies = receiver.requests.map(({ body, headers }) => new Webhook(SECRET).verify(body, headers));
      expect(bodies.map((body) => body.wrapped ?? body.data)).toEqual(Array(4).fill({ text: "é😀" }));
      expect(bodies.filter((body) => body.wrapped)).toHaveLength(2);
      expect(receiver.requests.map(({ headers }) => headers["x-token"])).toEqual(Array(4).fill("abc"));
    },
  );

  test.for(VERSIONS.filter((version) => version >= 2))(
    "the features that format 2 added keep their data in a database of format %i",
    async (version, { open, database, receiver }) => {
      await restoreSnapshot(database, version);
      const { createdAt, metadata, ...tenant } = await (await open(FEATURE_OPTIONS)).tenants.get({
        externalId: "customer",
      });
      expect(tenant).toMatchObject({ id: "features", name: "é😀" });
      // The token, the previous secret and the stored response expire, so time continues from that of the snapshot.
      let offsetMs = createdAt.getTime() + 1_000 - Date.now();
      const hooks = await open({ ...FEATURE_OPTIONS, clock: { offset: () => offsetMs, onAdvance: () => () => {} } });
      const { endpoints, deliveries, audit } = hooks.tenant("features");

      const handler = createFeatureHandler(hooks);
      const getSessionStatus = async (credential: string) => {
        const headers = { authorization: `Bearer ${credential}` };
        return (await handler.fetch(new Request("http://localhost/v1/session", { headers }))).status;
      };
      const credentials = [metadata.apiKey, metadata.token, metadata.revokedApiKey];
      // A token's expiry is compared with the process's date, which the option `clock` does not change.
      vi.setSystemTime(createdAt.getTime() + 1_000);
      const statuses = await Promise.all(credentials.map(getSessionStatus)).finally(() => vi.useRealTimers());
      expect(statuses).toEqual([200, 200, 401]);
      expect(await createSvixApplication(handler)).toBe(metadata.svixApplicationId);
      expect((await audit.list({ action: "event.cancelled" })).items).toMatchObject([{ actor: "fixture" }]);
      expect((await hooks.eventTypes.list({ includeArchived: true })).items).toMatchObject([
        { name: "archived", archived: true },
        { name: "keyed", description: "é😀", example: { n: 0 } },
      ]);
      await expect(hooks.send({ type: "keyed", data: {} })).rejects.toMatchObject({ code: "EVENT_VALIDATION" });

      const findEndpoint = async (externalId: string) => (await endpoints.list({ externalId })).items[0];
      const [keyed, batched, ...others] = await Promise.all(["keyed", "batched", "oauth2", "queue"].map(findEndpoint));
      expect([keyed, ...others]).toMatchObject([
        { ordered: "key", successStatuses: [302], match: { n: { $lt: { $number: "9007199254740993" } } } },
        { oauth2: { clientId: "client", scopes: ["write"] } },
        { destination: { type: "rabbitmq", routingKey: "orders" } },
      ]);
      expect(await hooks.reseal()).toMatchObject({ unreadable: 0 });
      expect((await deliveries.list({ responseStatus: 503 })).items).toMatchObject([
        { lastAttempt: { responseHeaders: { "x-request-id": "trace" } } },
      ]);
      expect(await endpoints.stats(keyed.id)).toMatchObject({ attempts: 1 });

      for (const { id } of omitFeatures(await hooks.endpoints.list())) await hooks.endpoints.pause(id);
      for (const { id, externalId } of [keyed, batched]) {
        await endpoints.update(id, { url: new URL(externalId, receiver.url).href });
        await endpoints.resume(id);
      }
      const listBodies = (path: string) =>
        receiver.requests.filter((request) => request.path === path).map(({ body }) => JSON.parse(body));
      offsetMs += 60_000;
      await hooks.drain();
      expect(listBodies("/batched")).toMatchObject([{ events: [{ data: { n: 5 } }, { data: { n: 6 } }] }]);
      expect(listBodies("/keyed").flatMap(({ data }) => data?.n ?? [])).toEqual([1, 2]);
      expect(listBodies("/keyed")).toContainEqual({ n: 7 });
      offsetMs += 3_600_000;
      await hooks.drain();
      expect(listBodies("/keyed").slice(3)).toMatchObject([{ type: "scheduled" }]);

      const { body, headers } = receiver.requests.at(-1);
      for (const secret of [SECRET, PREVIOUS_SECRET])
        expect(() => new SvixWebhook(secret).verify(body, headers)).not.toThrow();
      expect(headers).not.toHaveProperty("webhook-signature");
    },
  );
});
