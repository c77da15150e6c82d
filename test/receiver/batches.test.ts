import Sqlite from "better-sqlite3";
import { createDeduplicator, createVerifier } from "hooklane/receiver";
import { signRequest } from "hooklane/testing";
import { expect, test } from "vitest";
import * as z from "zod";
import { onSqlite } from "../support/fixtures.ts";

const secret = `whsec_${btoa("the secret of the batch receiver")}`;
const schemas = { order: z.object({ total: z.number() }) };
const verifier = createVerifier({ secrets: [secret], events: schemas });
const verifySigned = (options) => {
  const { body, headers } = signRequest({ secret, ...options });
  return verifier.verifyBatch(body, headers);
};

test("verifyBatch gives each event with its id, validated by its own schema", async () => {
  const timestamp = new Date();
  const events = [
    { id: "a", type: "order", data: { total: 1, stripped: true } },
    { id: 'b"', type: "other", data: [1] },
  ];
  expect((await verifySigned({ events, timestamp })).events).toEqual([
    { kind: "event", id: "a", type: "order", data: { total: 1 }, publishedAt: timestamp },
    { kind: "unlisted", id: 'b"', type: "other", data: [1], publishedAt: timestamp },
  ]);
  await expect(verifySigned({ events: [...events, { type: "order" }] })).rejects.toMatchObject({
    code: "EVENT_VALIDATION",
    issues: [{ path: "events.2.data.total" }],
  });
});

test("a single event is a batch of one, even if its body has the shape of a batch", async () => {
  expect((await verifySigned({ id: "a", type: "order", data: { total: 1 } })).events).toMatchObject([
    { kind: "event", id: "a", data: { total: 1 }, publishedAt: expect.any(Date) },
  ]);
  const { body } = signRequest({ secret, events: [{ id: "inner" }] });
  expect((await verifySigned({ id: "outer", body })).events).toMatchObject([{ id: "outer", publishedAt: null }]);
});

test("verify rejects a batch, and verifyBatch a changed one", async () => {
  const { body, headers } = signRequest({ secret, events: [{ id: "a" }] });
  await expect(verifier.verify(body, headers)).rejects.toThrow("Call verifyBatch");
  await expect(verifier.verifyBatch(body.replace('"a"', '"b"'), headers)).rejects.toMatchObject({
    code: "SIGNATURE_INVALID",
  });
  expect(() => signRequest({ secret, events: [], data: {} })).toThrow("events");
});

onSqlite((test) => {
  test("a receiver passes the challenge, fails only the invalid event, and handles each event once across batches", async ({
    hooks,
    receiver,
  }) => {
    const db = new Sqlite(":memory:");
    const deduplicator = createDeduplicator();
    await deduplicator.migrate(db);
    const totals = [];
    const handleEvent = db.transaction(({ id, data }) => {
      if (deduplicator.claimSync(id, { tx: db, scope: "shop" })) totals.push(data.total);
    });
    receiver.replyWith(async ({ body, headers }) => {
      const batch = await verifier.verifyBatch(body, headers).catch(() => null);
      for (const event of batch?.events ?? []) handleEvent(event);
      return batch ? { status: 204, headers: batch.responseHeaders } : 422;
    });
    const settings = { secret, batch: {}, ordered: true, requireVerification: true };
    const { id } = await hooks.endpoints.create({ url: receiver.url, ...settings });
    await hooks.endpoints.verify(id);

    const sent = await hooks.sendMany([1, 2, "invalid", 4].map((total) => ({ type: "order", data: { total } })));
    expect(await hooks.drain()).toMatchObject({ delivered: 3, failed: 1 });
    await hooks.events.replay(sent[1].id);
    const added = await hooks.send({ type: "order", data: { total: 5 } });
    await hooks.drain();
    expect(receiver.eventIds().slice(-2)).toEqual([sent[1].id, added.id]);
    expect(totals).toEqual([1, 2, 4, 5]);
    db.close();
  });
});
