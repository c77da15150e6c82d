import {
  type Destination,
  DestinationError,
  type DestinationField,
  type DestinationValues,
  type ParsedDestination,
} from "../../api/destinations.ts";
import { getHost, getPort } from "../http/url.ts";
import { parseUrlField } from "../queue/parse-url.ts";

const EXAMPLE_URL = "https://sqs.us-east-1.amazonaws.com/123456789012/orders";
/** SQS counts the `String` data type of each attribute against its limit of 1 MiB. */
const MAX_MESSAGE_BYTES = 1_048_576 - 10 * "String".length;
const QUEUE_PATH_PATTERN = /^(?:\/[\w-]+){1,4}\/[\w-]{1,80}(?:\.fifo)?$/;
const REGION_IN_HOST_PATTERN =
  /(?:^|\.)([a-z]{2,4}(?:-[a-z]+)+-\d+)\.(?:(?:queue\.|vpce\.)?amazonaws\.(?:com|com\.cn|eu)|api\.aws)$/;

const FIELDS: readonly DestinationField[] = [
  { name: "queueUrl", label: "Queue URL", kind: "url", required: true, description: `Such as ${EXAMPLE_URL}.` },
  {
    name: "region",
    label: "Region",
    kind: "text",
    required: false,
    description: "Required only if the queue URL does not name it.",
  },
  {
    name: "accessKeyId",
    label: "Access key ID",
    kind: "text",
    required: true,
    description: "Of an IAM user with the permission sqs:SendMessage on the queue.",
  },
  {
    name: "secretAccessKey",
    label: "Secret access key",
    kind: "secret",
    required: true,
    description: "The key's secret.",
  },
  {
    name: "sessionToken",
    label: "Session token",
    kind: "secret",
    required: false,
    description: "Only for temporary credentials.",
  },
];

function resolveRegion(region: string | undefined, host: string): string {
  const regionInHost = REGION_IN_HOST_PATTERN.exec(host)?.[1];
  const resolved = region?.toLowerCase() ?? regionInHost;
  const field = "region";
  if (!resolved) throw new DestinationError("is required, because queueUrl does not name a region", { field });
  if (!/^[a-z][a-z0-9-]{0,30}[a-z0-9]$/.test(resolved)) {
    throw new DestinationError('must be a region code, such as "us-east-1"', { field });
  }
  if (regionInHost && regionInHost !== resolved) {
    throw new DestinationError(`is ${resolved}, but queueUrl is in ${regionInHost}`, { field });
  }
  return resolved;
}

function parseSettings(input: DestinationValues): ParsedDestination {
  const { accessKeyId, secretAccessKey, sessionToken } = input;
  if (input.queueUrl?.startsWith("arn:")) {
    throw new DestinationError(`is an ARN. Use the queue's URL, such as ${EXAMPLE_URL}`, { field: "queueUrl" });
  }
  const url = parseUrlField("queueUrl", input.queueUrl as string, ["https:", "http:"], EXAMPLE_URL);
  const path = url.pathname.replace(/\/$/, "");
  if (url.username || url.password || url.search || url.hash || !QUEUE_PATH_PATTERN.test(path)) {
    throw new DestinationError(`must be a queue's URL, such as ${EXAMPLE_URL}`, { field: "queueUrl" });
  }
  for (const [field, value = ""] of Object.entries({ accessKeyId, secretAccessKey, sessionToken })) {
    if (/[^!-~]/.test(value)) throw new DestinationError("must be printable ASCII without spaces", { field });
  }
  const queueUrl = url.origin + path;
  return {
    values: { queueUrl, region: resolveRegion(input.region, url.hostname), accessKeyId, secretAccessKey, sessionToken },
    url: queueUrl,
    server: { host: getHost(url), port: getPort(url), usesTls: url.protocol === "https:" },
  };
}

/** Sends to an Amazon SQS standard or FIFO queue. Workers need the package `@aws-sdk/client-sqs`. */
export function sqs(): Destination {
  return {
    label: "Amazon SQS",
    fields: FIELDS,
    maxMessageBytes: MAX_MESSAGE_BYTES,
    maxHeaderCount: 10,
    parseSettings,
    load: async () => (await import("./connection.ts")).connectToSqs,
  };
}
