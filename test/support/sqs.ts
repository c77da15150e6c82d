import { randomUUID } from "node:crypto";
import type { AddressInfo } from "node:net";
import { buildApp } from "fauxqs";

export const AWS_KEYS = { region: "us-east-1", accessKeyId: "AKIAENDPOINTKEY", secretAccessKey: "endpoint/secret+key" };

/** Starts the SQS emulator fauxqs on loopback. It does not verify request signatures. */
export async function startSqsEmulator() {
  const app = buildApp({ logger: false });
  await app.listen({ host: "127.0.0.1", port: 0 });
  const { port } = app.server.address() as AddressInfo;

  async function callAction(action: string, input: object) {
    const headers = { "content-type": "application/x-amz-json-1.0", "x-amz-target": `AmazonSQS.${action}` };
    const response = await app.inject({ method: "POST", url: "/", headers, payload: JSON.stringify(input) });
    if (response.statusCode !== 200) throw new Error(`${action} failed: ${response.body}`);
    return response.json();
  }

  async function createQueue({ isFifo = false, attributes = {} } = {}) {
    const QueueName = `orders-${randomUUID()}${isFifo ? ".fifo" : ""}`;
    const Attributes = { ...attributes, ...(isFifo && { FifoQueue: "true" }) };
    const { QueueUrl } = await callAction("CreateQueue", { QueueName, Attributes });
    const getValues = (host: string, hostPort: number) => ({
      queueUrl: `http://${host}:${hostPort}${new URL(QueueUrl).pathname}`,
      ...AWS_KEYS,
    });
    async function consume() {
      const consumed = [];
      const query = { QueueUrl, MaxNumberOfMessages: 10, MessageAttributeNames: ["All"], AttributeNames: ["All"] };
      for (;;) {
        const { Messages: page = [] } = await callAction("ReceiveMessage", query);
        if (page.length === 0) return consumed;
        for (const { Body, MessageId, MessageAttributes, Attributes, ReceiptHandle } of page) {
          const entries = Object.entries<{ StringValue: string }>(MessageAttributes);
          const headers = Object.fromEntries(entries.map(([name, { StringValue }]) => [name, StringValue]));
          consumed.push({ body: Body, headers, messageId: MessageId, groupId: Attributes.MessageGroupId });
          await callAction("DeleteMessage", { QueueUrl, ReceiptHandle });
        }
      }
    }
    const destination = { type: "sqs", ...getValues("127.0.0.1", port) };
    return { port, getValues, destination, consume, delete: () => callAction("DeleteQueue", { QueueUrl }) };
  }

  return { port, createQueue, close: () => app.close() };
}
