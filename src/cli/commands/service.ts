import { type Command, Option } from "commander";
import {
  appendList,
  appendValue,
  createAction,
  createIntegerParser,
  parseDuration,
  parseNonEmpty,
  withNetworkFlags,
} from "../flags.ts";
import type { ListenFlags } from "../listen/listen.ts";
import type { PortalFlags } from "../service/portal-link.ts";
import type { ServeFlags } from "../service/serve.ts";
import type { WorkerCommandFlags } from "../service/worker.ts";
import { readBooleanVariable } from "../setup/environment.ts";

const SERVICE_BOOLEAN_VARIABLES = { migrate: "HOOKLANE_MIGRATE", json: "HOOKLANE_LOG_JSON" };

function createPortFlag(description: string): Option {
  return new Option("--port <port>", description).argParser(createIntegerParser(0, 65_535));
}

function createHostFlag(): Option {
  return new Option("--host <address>", "the address to listen on").default("127.0.0.1").argParser(parseNonEmpty);
}

function createPublicUrlFlag(): Option {
  return new Option("--public-url <url>", "the service's external URL")
    .env("HOOKLANE_PUBLIC_URL")
    .argParser(parseNonEmpty);
}

function createFlag<Value>(
  flags: string,
  variable: string,
  description: string,
  parse: (value: string, previous: Value) => Value,
): Option {
  return new Option(flags, description).env(variable).argParser(parse);
}

/** Commander's `.env()` enables a boolean flag whatever the variable's value, so `false` would be misread. */
function bindBooleanVariables(command: Command, variablesByFlag: Readonly<Record<string, string>>): Command {
  for (const option of command.options) {
    const variable = variablesByFlag[option.attributeName()];
    if (variable) option.description += ` (env: ${variable}=${!option.negate})`;
  }
  return command.hook("preAction", () => {
    for (const [flag, variable] of Object.entries(variablesByFlag)) {
      const value = command.getOptionValueSource(flag) === "cli" ? undefined : readBooleanVariable(variable);
      if (value !== undefined) command.setOptionValueWithSource(flag, value, "env");
    }
  });
}

function withServiceFlags(command: Command): Command {
  return withNetworkFlags(command.addOption(createHostFlag().env("HOOKLANE_HTTP_HOST")))
    .option(
      "--enable-destination <type>",
      "let endpoints deliver to rabbitmq or sqs; may be repeated (env: HOOKLANE_ENABLE_DESTINATION)",
      appendList,
    )
    .addOption(
      createFlag(
        "--in-flight <count>",
        "HOOKLANE_IN_FLIGHT",
        "the maximum number of concurrent webhook requests",
        createIntegerParser(1, 50_000),
      ),
    )
    .addOption(
      createFlag(
        "--retention <period>",
        "HOOKLANE_RETENTION",
        "delete finished history older than this, such as 30d",
        parseDuration,
      ),
    )
    .addOption(
      createFlag(
        "--audit-retention <period>",
        "HOOKLANE_AUDIT_RETENTION",
        "delete audit entries older than this, such as 365d",
        parseDuration,
      ),
    )
    .addOption(
      createFlag(
        "--default-header-prefix <prefix>",
        "HOOKLANE_DEFAULT_HEADER_PREFIX",
        "a prefix of the signature headers, instead of webhook; may be repeated",
        appendList,
      ),
    )
    .addOption(
      createFlag(
        "--stop-timeout <period>",
        "HOOKLANE_STOP_TIMEOUT",
        "how long shutdown waits for in-flight requests",
        parseDuration,
      ).default("25s"),
    )
    .addOption(
      new Option("--log-level <level>", "debug also logs each success")
        .choices(["debug", "info", "warn", "error"])
        .env("HOOKLANE_LOG_LEVEL")
        .default("info"),
    );
}

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .description("run the API, the portal and a worker")
    // Not HOOKLANE_PORT, which Kubernetes sets to a URL when a service is named hooklane.
    .addOption(createPortFlag("0 selects a free port").env("HOOKLANE_HTTP_PORT").default(4400));
  withServiceFlags(command)
    .addOption(createPublicUrlFlag())
    .addOption(
      createFlag("--portal-name <name>", "HOOKLANE_PORTAL_NAME", "your product's name, for the portal", parseNonEmpty),
    )
    .addOption(
      createFlag(
        "--portal-color <hex>",
        "HOOKLANE_PORTAL_COLOR",
        "your brand colour, such as '#0f766e'",
        parseNonEmpty,
      ),
    )
    .addOption(
      createFlag(
        "--frame-ancestor <origin>",
        "HOOKLANE_FRAME_ANCESTOR",
        "an origin that may embed the portal in an iframe; may be repeated",
        appendList,
      ),
    )
    .option("--envelope", "wrap each event's data in an envelope, which is the default (env: HOOKLANE_ENVELOPE=true)")
    .option("--no-envelope", "send each event's data as the whole body (env: HOOKLANE_ENVELOPE=false)")
    .option("--svix-api", "also serve the API of Svix, under /api/v1")
    .option("--no-migrate", "do not migrate the schema")
    .option("--no-worker", "accept events, but do not deliver them")
    .option("--no-portal", "serve only the API")
    .action(createAction(async (flags: ServeFlags) => (await import("../service/serve.ts")).serve(flags)));
  bindBooleanVariables(command, {
    ...SERVICE_BOOLEAN_VARIABLES,
    worker: "HOOKLANE_WORKER",
    portal: "HOOKLANE_PORTAL",
    svixApi: "HOOKLANE_SVIX_API",
  });
}

export function addWorker(program: Command): void {
  const command = program
    .command("worker")
    .description("deliver webhooks, without the API")
    // Not HOOKLANE_HTTP_PORT, so that `serve` and `worker` can share one environment on one host.
    .addOption(createPortFlag("serve /healthz, /readyz and /metrics on this port").env("HOOKLANE_PROBE_PORT"));
  withServiceFlags(command)
    .option("--migrate", "migrate the schema first")
    .action(createAction(async (flags: WorkerCommandFlags) => (await import("../service/worker.ts")).runWorker(flags)));
  bindBooleanVariables(command, SERVICE_BOOLEAN_VARIABLES);
}

export function addListen(program: Command): void {
  program
    .command("listen")
    .description("run a local receiver that verifies webhooks and prints them")
    .addOption(createPortFlag("0 selects a free port").default(4401))
    .addOption(createHostFlag())
    .option(
      "--secret <secret|@file>",
      "verify with this (default: the secrets of the endpoints whose URL has this host)",
      appendValue,
    )
    .option("--public-key <key|@file>", "verify v2a signatures with this", appendValue)
    .option("--endpoint <id>", "the endpoint whose keys to verify with", parseNonEmpty)
    .option("--status <code>", "the response status for a verified webhook", createIntegerParser(200, 599), 204)
    .option("--count <count>", "exit after this many verified webhooks", createIntegerParser(1))
    .action(createAction(async (flags: ListenFlags) => (await import("../listen/listen.ts")).listen(flags)));
}

export function addPortal(program: Command): void {
  program
    .command("portal")
    .description("print a link that signs in to the portal")
    .option("--tenant <id>", "for this tenant (default: for the operator)", parseNonEmpty)
    .option("--actor <name>", "who gets the link, for the audit log and for revoking", parseNonEmpty)
    .option("--read-only", "allow no changes")
    .option("--expires-in <period>", "at most 7d", parseDuration, "1h")
    .addOption(createPublicUrlFlag())
    .action(
      createAction(async (flags: PortalFlags) => (await import("../service/portal-link.ts")).printPortalLink(flags)),
    );
}
