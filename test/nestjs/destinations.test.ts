import { sqs } from "hooklane/sqs";
import { expect, onTestFinished } from "vitest";
import { startSqsEmulator } from "../support/sqs.ts";
import { describeInNestApp, InvoicePaidEvent } from "./app.ts";

describeInNestApp((test) => {
  test("an endpoint delivers to a queue, and after an update to a URL with oauth2", async ({ boot, receiver }) => {
    const emulator = await startSqsEmulator();
    onTestFinished(emulator.close);
    const { destination, consume } = await emulator.createQueue();
    const app = await boot({ engine: { destinations: { sqs: sqs() } } });
    const { id, url } = await app.endpoints.createEndpoint({ destination, events: ["*"] });
    expect(url).toBe(destination.queueUrl);
    await app.webhooks.send(new InvoicePaidEvent());
    await app.drainAfter();
    expect(await consume()).toHaveLength(1);

    receiver.replyWith({ status: 200, body: '{"access_token":"access-token","token_type":"bearer"}' });
    const oauth2 = { tokenUrl: `${receiver.url}/token`, clientId: "shop", clientSecret: "s3cret" };
    await app.endpoints.updateEndpoint(id, { destination: null, url: receiver.url, oauth2 });
    await app.webhooks.send(new InvoicePaidEvent());
    await app.drainAfter();
    expect(receiver.requests[1].headers.authorization).toBe("Bearer access-token");
  });
});
