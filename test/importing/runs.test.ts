import { PrismaPg } from "@prisma/adapter-pg";
import { importNestarc } from "hooklane";
import { expect, onTestFinished } from "vitest";
import { onSqlite, STORES } from "../support/fixtures.ts";
import { generatePrismaClient } from "../support/prisma.ts";
import { createCounts, getDateHoursAgo, onEachImportTarget } from "./source-database.ts";

const SELECT_ALL_ROWS = ["endpoints", "events", "deliveries", "delivery_attempts"]
  .map((name) => `select xmin::text, t::text from webhook_${name} t`)
  .join(" union all ");

onEachImportTarget((test, dialect) => {
  test("a dry run counts what a real one does, and neither modifies the source tables", async ({
    source,
    runImport,
    hooks,
  }) => {
    const [{ id }, invalidEndpoint] = [await source.insertEndpoint(), await source.insertEndpoint({ secret: "short" })];
    await source.enqueueEvent(invalidEndpoint.id);
    await source.insertAttempt((await source.enqueueEvent(id)).id, 500);
    const before = (await source.query(SELECT_ALL_ROWS)).rows;
    const dry = await runImport({ dryRun: true });
    expect([(await hooks.endpoints.list()).items, (await hooks.events.list()).items]).toEqual([[], []]);
    expect(dry).toMatchObject({
      dryRun: true,
      deliveries: createCounts({ added: 1, skipped: 1 }),
      attempts: 1,
      pending: 1,
    });
    expect(await runImport()).toEqual({ ...dry, dryRun: false });
    expect((await source.query(SELECT_ALL_ROWS)).rows).toEqual(before);
  });

  test("a delivery that Hooklane has finished is not queued again", async ({ source, runImport, hooks, receiver }) => {
    receiver.replyWith(({ body }) => JSON.parse(body).data);
    const { id } = await source.insertEndpoint();
    await source.enqueueEvent(id, { payload: "200" });
    await source.enqueueEvent(id, { payload: "400" });
    const cancelled = await source.enqueueEvent(id, { payload: "200" });
    await runImport();
    await hooks.deliveries.cancel(cancelled.id);
    await hooks.drain();
    expect(await runImport()).toMatchObject({
      events: createCounts({ unchanged: 3 }),
      deliveries: createCounts({ unchanged: 3 }),
      pending: 0,
    });
    await hooks.drain();
    expect(receiver.requests).toHaveLength(2);
  });

  test("a finished delivery is not queued again after retention has deleted its history", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    const { id: endpointId } = await source.insertEndpoint();
    const sent = await source.enqueueEvent(endpointId);
    // Retention cannot have deleted any imported row before the first import.
    await hooks.purge({ history: "1h" });
    await runImport();
    await hooks.drain();
    expect(await hooks.purge({ history: "1h" })).toMatchObject({ eventsDeleted: 1 });

    const recent = await source.enqueueEvent(endpointId, { created_at: getDateHoursAgo(0) });
    const newEndpointDelivery = await source.enqueueEvent((await source.insertEndpoint()).id);
    const expected = { complete: true, pending: 2, problems: [{ kind: "maybe_sent" }] };
    expect([await runImport({ dryRun: true }), await runImport()]).toMatchObject([expected, expected]);
    expect(await runImport()).toMatchObject({ pending: 0 });
    await hooks.drain();
    expect(receiver.ids().sort()).toEqual([sent.eventId, recent.eventId, newEndpointDelivery.eventId].sort());
    expect(await hooks.deliveries.get(sent.id)).toMatchObject({ status: "cancelled" });
    expect(await hooks.deliveries.retry(sent.id)).toBe(true);
  });

  test("a second run applies the changes in the source since the first", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    const [{ id: endpointId }, second] = [await source.insertEndpoint(), await source.insertEndpoint()];
    const [sent, failed, retrying, retriedManually] = await Promise.all(
      [1, 2, 3, 4].map(() => source.enqueueEvent(endpointId)),
    );
    await source.insertAttempt(retriedManually.id, 400, "FAILED");
    await runImport();
    await source.insertAttempt(sent.id, 200);
    await source.update("events", sent.eventId, { payload: "{}", payload_purged_at: getDateHoursAgo(1) });
    await source.insertAttempt(failed.id, 400, "FAILED");
    await source.insertAttempt(retrying.id, 500);
    await source.update("deliveries", retrying.id, { next_attempt_at: getDateHoursAgo(-1) });
    await source.update("deliveries", retriedManually.id, { status: "PENDING" });
    const newDelivery = await source.enqueueEvent(endpointId);
    await source.insertDelivery(failed.eventId, second.id);

    expect(await runImport()).toMatchObject({ deliveries: createCounts({ added: 2, updated: 4 }), attempts: 3 });
    await hooks.drain();
    expect(receiver.ids().sort()).toEqual([retriedManually.eventId, newDelivery.eventId, failed.eventId].sort());
    expect(
      await Promise.all([sent, failed, retrying, retriedManually].map(({ id }) => hooks.deliveries.get(id))),
    ).toMatchObject([
      { status: "delivered", attempts: 1 },
      { status: "failed", attempts: 1 },
      { status: "pending", attempts: 1, nextAttemptAt: getDateHoursAgo(-1) },
      { status: "delivered", attempts: 2 },
    ]);
    expect((await hooks.events.get(failed.eventId)).endpointIds).toHaveLength(2);
    expect(await hooks.events.get(sent.eventId)).toMatchObject({ body: null });

    const stats = await hooks.stats();
    expect(await runImport()).toMatchObject({
      events: createCounts({ unchanged: 5 }),
      deliveries: createCounts({ unchanged: 6 }),
    });
    expect((await hooks.stats()).attempts).toBe(stats.attempts);
  });

  test("a delivery that the source completed after a failed attempt in Hooklane is delivered", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    receiver.replyWith(500);
    const { id } = await source.enqueueEvent((await source.insertEndpoint()).id);
    await runImport();
    await hooks.drain();
    await source.insertAttempt(id, 200);
    await runImport();
    expect(await hooks.deliveries.get(id)).toMatchObject({ status: "delivered" });
    expect(await hooks.deliveries.attempts(id)).toMatchObject([{ responseStatus: 500 }, { responseStatus: 200 }]);
  });

  test("a run that is stopped is finished by the next, across many batches", async ({
    source,
    runImport,
    hooks,
    receiver,
  }) => {
    const { id } = await source.insertEndpoint();
    await source.query(`insert into webhook_events (id, event_type, payload, created_at)
        select gen_random_uuid(), 'a.b', to_jsonb(repeat('x', case when n <= 3 then 3000000 else 1 end)), now()
        from generate_series(1, 2100) n;
      insert into webhook_deliveries (id, event_id, endpoint_id, status, next_attempt_at)
        select gen_random_uuid(), id, '${id}', 'PENDING', now() from webhook_events`);
    const stop = new AbortController();
    const stopped = await runImport({ signal: stop.signal, onProgress: ({ pending }) => pending > 0 && stop.abort() });
    expect(stopped).toMatchObject({ complete: false, pending: 1_000 });
    const progress = [];
    expect(await runImport({ onProgress: ({ pending }) => progress.push(pending) })).toMatchObject({ complete: true });
    expect(progress.slice(-3)).toEqual([0, 1_000, 1_100]);
    await hooks.drain();
    expect([receiver.requests.length, new Set(receiver.ids()).size]).toEqual([2_100, 2_100]);
  });

  if (dialect === "postgres")
    test("the importer runs on the app's Prisma client", async ({ source, open, database, receiver }) => {
      const { PrismaClient, remove } = await generatePrismaClient("postgresql");
      onTestFinished(remove);
      const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: database.location }) });
      const hooks = await open({ store: STORES.postgres(prisma) });
      const { id, eventId } = await source.enqueueEvent((await source.insertEndpoint()).id);
      await importNestarc(hooks);
      await source.insertAttempt(id, 500);
      expect(await importNestarc(hooks)).toMatchObject({ complete: true, deliveries: createCounts({ updated: 1 }) });
      await hooks.drain();
      expect(receiver.ids()).toEqual([eventId]);
      expect(await hooks.events.get(eventId)).toMatchObject({ createdAt: getDateHoursAgo(3) });
      await hooks.close();
      await prisma.$disconnect();
    });

  test("a started worker sends what is imported", async ({ source, runImport, hooks, receiver }) => {
    const { eventId } = await source.enqueueEvent((await source.insertEndpoint()).id);
    await hooks.start();
    await runImport();
    expect(await receiver.waitFor(1)).toMatchObject([{ id: eventId }]);
  });
});

onSqlite((test) => {
  test("invalid arguments are rejected with a hint", async ({ hooks }) => {
    await expect(importNestarc(hooks)).rejects.toThrow(/from must be the source database's URL/);
    await expect(importNestarc(hooks, { schema: 'a"b' })).rejects.toThrow(/schema: must be/);
    await expect(importNestarc(hooks, { dryrun: true })).rejects.toThrow(/dryrun/);
    await expect(importNestarc({})).rejects.toThrow(/createHooklane/);
  });
});
