import { type Command, Option } from "commander";
import type { ReasonOption } from "../../api/common.ts";
import type { RotateOptions } from "../../api/endpoints.ts";
import { createNotFoundError } from "../../api/errors.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { rawJson } from "../../util/json/raw-json.ts";
import { EXIT } from "../errors.ts";
import {
  createAction,
  createReasonFlag,
  type Flags,
  parseDuration,
  parseNonEmpty,
  withNetworkFlags,
} from "../flags.ts";
import { printResult } from "../terminal/output.ts";
import { readValue } from "../values.ts";
import { formatEndpoint } from "../views/endpoints.ts";
import { createHooksAction, withHooks } from "../with-hooks.ts";

const STATE_CHANGES = [
  ["pause", "suspend delivery; new events are still queued", true],
  ["resume", "resume delivery after a pause", false],
  ["disable", "suspend delivery, and queue no new events", true],
  ["enable", 're-enable it; "hooklane recover" sends the events that it missed', false],
] as const;

export function addEndpointCommand(endpoints: Command, name: string, description: string): Command {
  return endpoints.command(name).description(description).argument("<id>", "the endpoint's id", parseNonEmpty);
}

export function createSecretFlag(): Option {
  return new Option("--secret <secret|@file>", "the signing secret (default: generated)");
}

export function addEndpointActions(endpoints: Command): void {
  for (const [name, description, takesReason] of STATE_CHANGES) {
    const command = addEndpointCommand(endpoints, name, description).action(
      createHooksAction(async (hooks, { reason, json }: Flags<ReasonOption>, id: string) => {
        const endpoint = await hooks.endpoints[name](id, reason === undefined ? {} : { reason });
        printResult({ json }, endpoint, ({ url, state }) => `${escapeControlCharacters(url)} is ${state}.`);
      }),
    );
    if (takesReason) command.addOption(createReasonFlag());
  }
  addSecretActions(endpoints);
  addTestActions(endpoints);
}

function addSecretActions(endpoints: Command): void {
  addEndpointCommand(endpoints, "secret", "print its signing secret").action(
    createHooksAction(async (hooks, flags, id: string) => {
      printResult(flags, { secret: await hooks.endpoints.revealSecret(id) }, ({ secret }) =>
        escapeControlCharacters(secret),
      );
    }, "decrypt"),
  );

  addEndpointCommand(endpoints, "rotate-secret", "replace its signing secret, and print the new secret")
    .addOption(createSecretFlag())
    .option("--overlap <period>", "how long the previous secret keeps signing (default: 24h)", parseDuration)
    .addOption(new Option("--revoke", "revoke the previous secrets immediately").conflicts("overlap"))
    .action(
      createHooksAction(async (hooks, flags: Flags<RotateOptions>, id: string) => {
        const rotation = { secret: await readValue(flags.secret), overlap: flags.overlap, revoke: flags.revoke };
        printResult(flags, await hooks.endpoints.rotateSecret(id, rotation), formatEndpoint);
      }, "encrypt"),
    );
}

function addTestActions(endpoints: Command): void {
  addEndpointCommand(endpoints, "test", "queue a test event, and print the event's id")
    .option("--type <type>", "its type (default: webhook.test)", parseNonEmpty)
    .option("--data <json|@file>", "its data")
    .option("--envelope", "wrap the data in an envelope, whatever the default")
    .option("--no-envelope", "send the data as the whole body")
    .action(
      // `envelope` is a field of the event, so it is removed from the flags that configure the instance.
      createAction(({ envelope, ...flags }: Flags<{ type?: string; data?: string; envelope?: boolean }>, id: string) =>
        withHooks(flags, async (hooks) => {
          const json = await readValue(flags.data);
          const data = json === undefined ? undefined : rawJson(json);
          const eventId = await hooks.endpoints.sendTest(id, { type: flags.type, data, envelope });
          if (!eventId) throw createNotFoundError("endpoint", id);
          printResult(flags, { eventId }, () => eventId);
        }),
      ),
    );

  withNetworkFlags(addEndpointCommand(endpoints, "verify", "send it the verification challenge")).action(
    createHooksAction(async (hooks, flags, id: string) => {
      const result = await hooks.endpoints.verify(id);
      printResult(flags, result, ({ verified, error }) =>
        verified ? "Verified." : escapeControlCharacters(`Not verified: ${error}`),
      );
      if (!result.verified) process.exitCode = EXIT.failed;
    }, "decrypt"),
  );
}
