import { ChildProcess, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { on } from "node:events";
import { WebhookSigner } from "hooklane/nestjs";

const secret = new WebhookSigner().generateSecret();
const children: ChildProcess[] = [];

/** Returns a function that waits for the program's next message. */
function startProgram(program: string): () => Promise<string> {
  const env = { ...process.env, WEBHOOK_SECRET: secret, ALLOW_PRIVATE_URLS: "true" };
  const child = fork(`${__dirname}/${program}.js`, { env });
  children.push(child);
  const messages = on(child, "message", { close: ["exit"] });
  return async () => {
    const { done, value } = await messages.next();
    if (done) throw new Error(`The ${program} has exited.`);
    return value[0];
  };
}

function postJson(url: string, body: object = {}): Promise<Response> {
  return fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
}

async function tryLocally(): Promise<void> {
  const readReceiverMessage = startProgram("receiver");
  const readShopMessage = startProgram("shop");
  const url = `${await readReceiverMessage()}/webhooks`;
  const shop = `${await readShopMessage()}/tenant-${randomUUID()}`;

  await postJson(`${shop}/endpoints`, { url, secret });
  const placed = await postJson(`${shop}/orders`, { id: randomUUID(), cents: 4200 });
  const { eventId } = (await placed.json()) as { eventId: string };
  console.log(`the shop answered ${placed.status}, with no worker running`);

  await startProgram("worker")();
  console.log(`the receiver ${await readReceiverMessage()}`);

  await postJson(`${shop}/events/${eventId}/replay`);
  console.log(`the receiver ${await readReceiverMessage()}`);

  console.log(
    `the receiver answered ${(await postJson(url, { data: { orderId: "unsigned" } })).status} without a signature`,
  );
}

void tryLocally().finally(() => {
  for (const child of children) child.kill("SIGTERM");
});
