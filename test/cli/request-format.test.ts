import { expect, test } from "vitest";
import { createInitializedShell, createShell, startReceiver } from "./support.ts";

test("serve takes the default header prefixes and --no-envelope, and endpoints and events override them", async () => {
  const shell = createShell();
  const receiver = await startReceiver();
  const service = await shell.serve("--allow-private", "--default-header-prefix", "webhook,svix", "--no-envelope");
  const { id } = await shell.addEndpoint(receiver.url);
  await service.post("/v1/events", { type: "a", data: { n: 1 } });
  const [first] = await receiver.waitFor(1);
  expect(first).toMatchObject({ body: '{"n":1}', headers: { "svix-id": first.id, "webhook-id": first.id } });

  const other = await service.post("/v1/endpoints", { url: receiver.url, tenantId: "t", headerPrefixes: ["acme"] });
  expect(await other.json()).toMatchObject({ headerPrefixes: ["acme"] });
  await service.post("/v1/events", { type: "a", tenantId: "t", data: 2, envelope: true });
  const [, second] = await receiver.waitFor(2);
  expect([JSON.parse(second.body).data, second.headers["acme-id"]]).toEqual([2, second.id]);

  await shell.with({ HOOKLANE_ENVELOPE: "false" }).runJson("send", "a", "--data", "3");
  await shell.runJson("send", "a", "--data", "4", "--no-envelope");
  await shell.runJson("endpoints", "test", id, "--data", "5", "--no-envelope");
  expect(
    (await receiver.waitFor(5))
      .slice(2)
      .map(({ body }) => body)
      .sort(),
  ).toEqual(["3", "4", "5"]);
});

test("--header-prefix and --match set the endpoint's fields, and a large number keeps its digits", async () => {
  const shell = await createInitializedShell();
  const flags = ["--header-prefix", "svix", "--match", '{"id":{"$gt":9007199254740993}}'];
  expect(await shell.addEndpoint((await startReceiver()).url, ...flags)).toMatchObject({
    headerPrefixes: ["svix"],
    match: { id: { $gt: { $number: "9007199254740993" } } },
  });
});
