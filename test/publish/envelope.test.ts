import { rawJson } from "hooklane";
import { expect } from "vitest";
import * as z from "zod";
import { onEachDatabase } from "../support/fixtures.ts";

/** Data that has the shape of an envelope of its own event. */
const ENVELOPE_SHAPED_DATA = { type: "order.created", data: { id: 1 } };

onEachDatabase((test) => {
  test("envelope: false sends the data alone, for events, test sends and the challenge", async ({ open, receiver }) => {
    const hooks = await open({ envelope: false });
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    await hooks.endpoints.verify(id);
    await hooks.start();
    await hooks.send({ type: "a", data: rawJson('{"n": 9007199254740993}') });
    await hooks.send({ type: "a", data: [1] });
    await hooks.endpoints.sendTest(id, { data: { test: true } });
    const bodies = (await receiver.waitFor(4)).map(({ body }) => body);
    expect(bodies.sort()).toEqual(["[1]", '{"n": 9007199254740993}', '{"test":true}', "{}"]);
  });

  test("an event's envelope field overrides the option, and events.get reports it", async ({ open }) => {
    for (const envelope of [true, false]) {
      const hooks = await open({ envelope: !envelope, bodyTimestamp: false });
      const { id } = await hooks.send({ type: "order.created", data: ENVELOPE_SHAPED_DATA, envelope });
      const body = JSON.stringify(
        envelope ? { type: "order.created", data: ENVELOPE_SHAPED_DATA } : ENVELOPE_SHAPED_DATA,
      );
      expect(await hooks.events.get(id)).toMatchObject({ envelope, body });
    }
  });

  test("schemas and redaction see the whole of a body that has no envelope", async ({ open }) => {
    const hooks = await open({
      envelope: false,
      events: { "order.created": z.object({ type: z.string(), data: z.object({ id: z.number() }) }) },
      redact: { data: (data) => ({ ...(data as object), redacted: true }) },
    });
    const { id } = await hooks.send({
      type: "order.created",
      body: JSON.stringify({ ...ENVELOPE_SHAPED_DATA, private: 1 }),
    });
    expect(JSON.parse((await hooks.events.get(id)).body)).toEqual({ ...ENVELOPE_SHAPED_DATA, redacted: true });
  });

  test.for([true, false])(
    "an instance with envelope: %s reads each event as it was published",
    async (envelope, { open, receiver }) => {
      const filtered = new Map();
      const hooks = await open({
        envelope,
        filters: { record: ({ id, data }) => Boolean(filtered.set(id, data)) },
        transforms: { echo: ({ data }) => ({ echoed: data }) },
      });
      const input = { url: receiver.url, filter: "record", transform: "echo", match: { "data.id": 1 } };
      const matching = await hooks.endpoints.create(input);
      const other = await hooks.endpoints.create({ url: receiver.url, match: { id: 1 } });
      const publisher = await open({ envelope: !envelope });
      const event = { type: "order.created", data: ENVELOPE_SHAPED_DATA };
      const { id } = await publisher.send(event);
      await hooks.start();
      const [request] = await receiver.waitFor(1);
      expect(JSON.parse(request.body)).toEqual({ echoed: ENVELOPE_SHAPED_DATA });
      expect(filtered.get(id)).toEqual(ENVELOPE_SHAPED_DATA);
      expect((await hooks.events.explain(id, { endpointId: other.id })).items[0].code).toBe("filtered");
      expect((await hooks.endpoints.recover(other.id, { dryRun: true })).missing).toBe(0);
      expect((await hooks.events.replay(id)).endpointIds).toEqual([matching.id]);
    },
  );

  test("notices keep their envelope", async ({ open, receiver }) => {
    const hooks = await open({ envelope: false, notices: { tenantId: "ops" } });
    receiver.replyWith(({ path }) => (path === "/ops" ? 204 : 400));
    await hooks.endpoints.create({ url: `${receiver.url}/ops`, tenantId: "ops" });
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.start();
    await hooks.send({ type: "a", data: 1 });
    const [, notice] = await receiver.waitFor(2);
    expect(JSON.parse(notice.body).type).toBe("hooklane.delivery.failed");
  });
});
