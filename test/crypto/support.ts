import type { Hooklane } from "hooklane";
import type { ReceivedRequest, TestReceiver } from "hooklane/testing";
import { Webhook, type WebhookAsymmetric, WebhookVerificationError } from "standardwebhooks";

export const EVENT = { type: "order.created", data: { note: "é😀" } };

export async function sendAndDrain(hooks: Hooklane) {
  const event = await hooks.send(EVENT);
  await hooks.drain();
  return event;
}

export async function getLatestDelivery(hooks: Hooklane) {
  return (await hooks.deliveries.list()).items[0];
}

export function hasValidSignature(reference: Webhook | WebhookAsymmetric, { body, headers }: ReceivedRequest) {
  try {
    reference.verify(body, headers as Record<string, string>);
    return true;
  } catch (error) {
    if (error instanceof WebhookVerificationError) return false;
    throw error;
  }
}

/** For each request, the names of the secrets under which the reference library accepts it. */
export function listVerifyingSecrets(receiver: TestReceiver, secrets: Record<string, string>) {
  return receiver.requests.map((request) =>
    Object.keys(secrets).filter((name) => hasValidSignature(new Webhook(secrets[name]), request)),
  );
}
