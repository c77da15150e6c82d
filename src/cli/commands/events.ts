import type { Command } from "commander";
import type { ReasonOption } from "../../api/common.ts";
import { createNotFoundError } from "../../api/errors.ts";
import { appendList, createReasonFlag, type Flags, parseNonEmpty } from "../flags.ts";
import { printResult } from "../terminal/output.ts";
import { type PageFlags, printListing, withPageFlags } from "../terminal/pages.ts";
import { formatCount } from "../terminal/text.ts";
import { EVENT_COLUMNS, EXPLANATION_COLUMNS, formatEvent } from "../views/history.ts";
import { createHooksAction } from "../with-hooks.ts";
import { type FilterFlags, toHistoryFilter, withFilterFlags } from "./history-filter.ts";

function addEventCommand(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .argument("<event>", "the event's id, its webhook-id", parseNonEmpty);
}

export function addEvents(program: Command): void {
  const events = program.command("events").description("find, replay and cancel events");

  withPageFlags(
    withFilterFlags(events.command("list", { isDefault: true }).description("list events, newest first")),
  ).action(
    createHooksAction((hooks, flags: Flags<FilterFlags & PageFlags>) => {
      const filter = toHistoryFilter(flags);
      return printListing(flags, {
        read: (page) => hooks.events.list({ ...filter, ...page }),
        columns: EVENT_COLUMNS,
        empty: "No events.",
      });
    }),
  );

  addEventCommand(events, "get", "show an event, with its body").action(
    createHooksAction(async (hooks, flags, id: string) => {
      const event = await hooks.events.get(id);
      if (!event) throw createNotFoundError("event", id);
      printResult(flags, event, formatEvent);
    }),
  );

  addEventCommand(events, "replay", "send an event again, to the endpoints that match now")
    .option("--endpoint <id>", "only to this endpoint; may be repeated", appendList)
    .addOption(createReasonFlag())
    .action(
      createHooksAction(async (hooks, flags: Flags<ReasonOption & { endpoint?: string[] }>, id: string) => {
        const result = await hooks.events.replay(id, { endpointIds: flags.endpoint, reason: flags.reason });
        printResult(flags, result, () => `Queued ${formatCount(result.deliveriesCreated, "delivery", "deliveries")}.`);
      }),
    );

  addEventCommand(events, "cancel", "stop an event from being sent, permanently")
    .addOption(createReasonFlag())
    .action(
      createHooksAction(async (hooks, flags: Flags<ReasonOption>, id: string) => {
        const result = await hooks.events.cancel(id, { reason: flags.reason });
        const deliveries = formatCount(result.deliveriesCancelled, "pending delivery", "pending deliveries");
        printResult(flags, result, () => `Cancelled the event and ${deliveries}.`);
      }),
    );
}

export function addExplain(program: Command): void {
  withPageFlags(addEventCommand(program, "explain", "explain an event's outcome for each endpoint"))
    .option("--endpoint <id>", "only for this endpoint", parseNonEmpty)
    .action(
      createHooksAction((hooks, flags: Flags<PageFlags & { endpoint?: string }>, id: string) =>
        printListing(flags, {
          read: (page) => hooks.events.explain(id, { endpointId: flags.endpoint, ...page }),
          columns: EXPLANATION_COLUMNS,
          empty: "The event is stored, but no endpoint belongs to its tenant.",
        }),
      ),
    );
}
