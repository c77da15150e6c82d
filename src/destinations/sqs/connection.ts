import { hash } from "node:crypto";
import { SendMessageCommand, type SendMessageCommandInput, SQSClient, SQSServiceException } from "@aws-sdk/client-sqs";
import {
  type ConnectToDestination,
  type DestinationContext,
  DestinationError,
  type DestinationMessage,
  type DestinationValues,
} from "../../api/destinations.ts";

const GROUP_ID_PATTERN = /^[!-~]{1,128}$/;

interface SdkRequest {
  path: string;
  headers: Record<string, string>;
  body: string | Uint8Array;
}

/** `Buffer.from(body)` would call `valueOf`, for which the SDK's byte arrays log a deprecation warning. */
function toBuffer(body: string | Uint8Array): Buffer {
  return typeof body === "string" ? Buffer.from(body) : Buffer.from(body.buffer, body.byteOffset, body.byteLength);
}

/**
 * The SDK reads each option that is left unset from the environment and the shared config files, and for some of them
 * queries the instance metadata service. So all of those options are set here.
 */
function createClient(values: DestinationValues, context: DestinationContext): SQSClient {
  const { queueUrl = "", region, accessKeyId = "", secretAccessKey = "", sessionToken } = values;
  const client = new SQSClient({
    endpoint: new URL(queueUrl).origin,
    region,
    credentials: { accessKeyId, secretAccessKey, sessionToken },
    authSchemePreference: ["sigv4"],
    defaultsMode: "standard",
    retryMode: "standard",
    maxAttempts: 1,
    useDualstackEndpoint: false,
    useFipsEndpoint: false,
    disableClockSkewCorrection: false,
    userAgentAppId: "Hooklane",
    defaultUserAgentProvider: async () => [["aws-sdk-js"]],
    requestHandler: {
      async handle({ path, headers, body }: SdkRequest) {
        const response = await context.post(path, headers, toBuffer(body));
        return {
          response: { statusCode: response.status, headers: response.headers, body: Buffer.from(response.body) },
        };
      },
    },
  });
  // In AWS Lambda, it would send the worker's trace context and baggage to the endpoint's owner.
  client.middlewareStack.remove("recursionDetectionMiddleware");
  return client;
}

function toInput(queueUrl: string, message: DestinationMessage): SendMessageCommandInput {
  const { headers, body, orderingKey, deduplicationId } = message;
  const attributes = Object.entries(headers).map(([name, value]) => [name, { DataType: "String", StringValue: value }]);
  const input = { QueueUrl: queueUrl, MessageBody: body.toString(), MessageAttributes: Object.fromEntries(attributes) };
  if (!queueUrl.endsWith(".fifo")) return input;
  // An unordered message gets a group of its own, so that consumers can process it in parallel with others.
  const group = orderingKey ?? message.id;
  const groupId = GROUP_ID_PATTERN.test(group) ? group : hash("sha256", group);
  return { ...input, MessageGroupId: groupId, MessageDeduplicationId: deduplicationId };
}

/** Only an error that concerns the message is permanent. Credentials, permissions and the queue can be repaired. */
function toSqsError(error: unknown): unknown {
  if (error instanceof SQSServiceException) {
    const { message, $metadata } = error;
    // The SDK takes the name from the legacy query protocol's error code, which can have this prefix.
    const name = error.name.replace(/^AWS\.SimpleQueueService\./, "");
    const isTooLong = name.startsWith("InvalidParameterValue") && /must be shorter than/i.test(message);
    return new DestinationError(`SQS replied with HTTP ${$metadata.httpStatusCode} ${name}: ${message}`, {
      isPermanent: isTooLong || name === "InvalidMessageContents" || $metadata.httpStatusCode === 413,
      isOverloaded: /throttl|OverLimit/i.test(name) || $metadata.httpStatusCode === 429,
    });
  }
  const { message, $response } = error as Error & { $response?: { statusCode: number } };
  if ($response) return new DestinationError(`The response (HTTP ${$response.statusCode}) is not an SQS response`);
  // The SDK compares the response's digest with the body, so a server that responds 200 to any request fails here.
  return message === "InvalidChecksumError" ? new DestinationError("The response does not confirm the message") : error;
}

export const connectToSqs: ConnectToDestination = async ({ values }, context) => {
  const client = createClient(values, context);
  return {
    async publish(message) {
      try {
        const output = await client.send(new SendMessageCommand(toInput(values.queueUrl as string, message)));
        return { response: JSON.stringify({ MessageId: output.MessageId, SequenceNumber: output.SequenceNumber }) };
      } catch (error) {
        throw toSqsError(error);
      }
    },
  };
};
