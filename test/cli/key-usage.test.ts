import { createHooklane } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { scanKeyUsage } from "../../src/cli/setup/key-usage.ts";
import { getContext } from "../../src/runtime/context.ts";

test("scanKeyUsage counts the endpoints after a page that ends at its byte limit", async () => {
  const hooks = createHooklane({
    store: sqlite(":memory:"),
    encryptionKeys: "plaintext",
    network: { allowPrivate: true },
  });
  onTestFinished(() => hooks.close());
  await hooks.migrate();
  const endpointCount = 200;
  for (let index = 0; index < endpointCount; index++) {
    await hooks.endpoints.create({ url: "http://127.0.0.1/hook", headers: { "x-padding": "x".repeat(8_000) } });
  }
  expect((await hooks.endpoints.list({ limit: 1_000 })).items.length).toBeLessThan(endpointCount);

  const { db, secretCipher } = getContext(hooks);
  expect(await scanKeyUsage(db, secretCipher)).toMatchObject([{ encrypted: false, endpointCount }]);
});
