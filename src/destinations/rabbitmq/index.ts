import { unescape as percentDecode } from "node:querystring";
import {
  type Destination,
  DestinationError,
  type DestinationField,
  type DestinationValues,
  type ParsedDestination,
} from "../../api/destinations.ts";
import { REDACTED_VALUE } from "../../domain/redacted-value.ts";
import { getHost } from "../http/url.ts";
import { parseUrlField } from "../queue/parse-url.ts";

/** The limit of an AMQP short string. */
const MAX_NAME_BYTES = 255;
const EXAMPLE_URL = "amqps://mq.example.com/vhost";

const FIELDS: readonly DestinationField[] = [
  {
    name: "url",
    label: "Broker URL",
    kind: "url",
    required: true,
    description: `Such as ${EXAMPLE_URL}. Without a path, the virtual host is /.`,
  },
  {
    name: "username",
    label: "Username",
    kind: "text",
    required: false,
    description: "Required unless the URL has it.",
  },
  {
    name: "password",
    label: "Password",
    kind: "secret",
    required: false,
    description: "Required unless the URL has it.",
  },
  {
    name: "exchange",
    label: "Exchange",
    kind: "text",
    required: false,
    description: "It must exist. Leave it empty to publish directly to a queue.",
  },
  {
    name: "routingKey",
    label: "Routing key",
    kind: "text",
    required: false,
    description: "Without an exchange, the name of the queue.",
  },
];

/** `encodedFromUrl` takes precedence over a redacted `fromField`, which a form sends after its URL is replaced. */
function resolveCredential(field: string, fromField: string | undefined, encodedFromUrl: string): string {
  const fromUrl = percentDecode(encodedFromUrl);
  if (fromUrl && fromField && fromField !== fromUrl && fromField !== REDACTED_VALUE) {
    throw new DestinationError(`differs from the ${field} in the URL. Remove one of them`, { field });
  }
  const value = fromUrl || fromField;
  if (!value) throw new DestinationError("is required, in this field or in the URL", { field });
  if (/\p{Cc}/u.test(value)) throw new DestinationError("must not contain a control character", { field });
  return value;
}

function parseSettings(input: DestinationValues): ParsedDestination {
  const { exchange, routingKey } = input;
  const url = parseUrlField("url", input.url as string, ["amqps:", "amqp:"], EXAMPLE_URL);
  if (url.search || url.hash) throw new DestinationError("must have no query or fragment", { field: "url" });
  const vhost = percentDecode(url.pathname.slice(1)) || "/";
  for (const [field, name = ""] of Object.entries({ url: vhost, exchange, routingKey })) {
    if (Buffer.byteLength(name) <= MAX_NAME_BYTES) continue;
    throw new DestinationError(`has a name of more than ${MAX_NAME_BYTES} bytes`, { field });
  }
  if (!exchange && !routingKey) {
    throw new DestinationError("is required without an exchange. Use the queue's name", { field: "routingKey" });
  }
  const username = resolveCredential("username", input.username, url.username);
  const password = resolveCredential("password", input.password, url.password);
  const usesTls = url.protocol === "amqps:";
  const brokerUrl = `${url.protocol}//${url.host.toLowerCase()}${vhost === "/" ? "" : `/${encodeURIComponent(vhost)}`}`;
  const query = new URLSearchParams({ ...(exchange && { exchange }), ...(routingKey && { routingKey }) });
  return {
    values: { url: brokerUrl, username, password, exchange, routingKey },
    url: `${brokerUrl}?${query}`,
    server: {
      host: percentDecode(getHost(url)).toLowerCase(),
      port: Number(url.port || (usesTls ? 5671 : 5672)),
      usesTls,
    },
  };
}

/** Publishes to a RabbitMQ exchange or queue, with publisher confirms. Workers need the package `amqplib`. */
export function rabbitmq(): Destination {
  return {
    label: "RabbitMQ",
    fields: FIELDS,
    parseSettings,
    load: async () => (await import("./connection.ts")).connectToRabbitMq,
  };
}
