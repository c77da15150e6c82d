import { createHooklane } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { checkEndpoints } from "../../src/cli/doctor/delivery-checks.ts";
import { startReceiver } from "./support.ts";

test("doctor finds an automatically disabled endpoint after a page of manually disabled ones", async () => {
  const hooks = createHooklane({
    store: sqlite(":memory:"),
    encryptionKeys: "plaintext",
    network: { allowPrivate: true },
    logger: { warn() {}, error() {} },
  });
  onTestFinished(() => hooks.close());
  await hooks.migrate();
  const receiver = await startReceiver();
  receiver.replyWith(410);
  const headers = { "x-padding": "x".repeat(8_000) };
  for (let index = 0; index < 200; index++)
    await hooks.endpoints.create({ url: receiver.url, headers, state: "disabled" });
  const gone = await hooks.endpoints.create({ url: receiver.url });
  await hooks.send({ type: "order.paid", data: {} });
  await hooks.drain();
  const firstPage = await hooks.endpoints.list({ state: "disabled", limit: 1_000 });
  expect(firstPage.items.map(({ id }) => id)).not.toContain(gone.id);

  expect(await checkEndpoints(hooks)).toMatchObject([{ message: expect.stringContaining(gone.id) }]);
});
