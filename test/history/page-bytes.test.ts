import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { createNumberedEvents, getLatestDelivery, listAllPages, ping, sendAndDrain } from "./support.ts";

const LARGE_TEXT = "x".repeat(300_000);

/** Reads every page with the maximum `limit`, and returns the length of each. Four large rows exceed 1 MiB. */
async function getPageLengths(list) {
  const lengths = [];
  const items = await listAllPages(async (page) => {
    const result = await list(page);
    lengths.push(result.items.length);
    return result;
  }, 1_000);
  expect(new Set(items.map((item) => JSON.stringify(item))).size).toBe(items.length);
  return lengths;
}

onEachDatabase((test) => {
  test("pages of endpoints and explanations end at the byte limit", async ({ hooks, database }) => {
    for (let count = 0; count < 9; count++) await hooks.endpoints.create({ url: "http://127.0.0.1:1" });
    // Written with SQL, because 0.1.0 stored subscriptions beyond today's limits.
    const subscription = JSON.stringify({ types: [LARGE_TEXT], channels: [], match: null });
    await database.query(`update hooklane.revisions set subscription = '${subscription}'`);
    const { id } = await hooks.send(ping);
    expect(await getPageLengths((page) => hooks.endpoints.list(page))).toEqual([4, 4, 1]);
    expect(await getPageLengths((page) => hooks.events.explain(id, page))).toEqual([4, 4, 1]);
  });

  test("pages of events and deliveries end at the byte limit", async ({ hooks, receiver, database }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.sendMany(createNumberedEvents(8));
    await hooks.drain();
    await database.query(`update hooklane.events set channels = '["${LARGE_TEXT}"]'`);
    await database.query(`update hooklane.attempts set response_body = '${LARGE_TEXT}'`);
    expect(await getPageLengths((page) => hooks.events.list(page))).toEqual([4, 4]);
    for (const filter of [{}, { type: "ping" }, { status: ["pending", "delivered"] }]) {
      expect(await getPageLengths((page) => hooks.deliveries.list({ ...filter, ...page }))).toEqual([4, 4]);
    }
  });

  test("a page of attempts has one row even if that exceeds the limit", async ({ hooks, receiver, database }) => {
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(400);
    const { id } = await getLatestDelivery(hooks, await sendAndDrain(hooks));
    for (let count = 0; count < 2; count++) {
      await hooks.deliveries.retry(id);
      await hooks.drain();
    }
    await database.query(`update hooklane.attempts set response_body = '${LARGE_TEXT.repeat(4)}' where number = 1`);
    expect(await getPageLengths((page) => hooks.deliveries.listAttempts(id, page))).toEqual([1, 2]);
    expect((await hooks.deliveries.attempts(id)).map(({ number }) => number)).toEqual([1, 2, 3]);
  });
});
