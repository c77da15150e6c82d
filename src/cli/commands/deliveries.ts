import type { Command } from "commander";
import type { ReasonOption } from "../../api/common.ts";
import type { DeliveryFilter, DeliveryStatus, DeliveryWithBody, ResponseStatusFilter } from "../../api/deliveries.ts";
import { createNotFoundError, HooklaneError } from "../../api/errors.ts";
import type { Hooklane } from "../../api/hooklane.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { appendList, createIntegerParser, createReasonFlag, type Flags, parseNonEmpty } from "../flags.ts";
import { printResult } from "../terminal/output.ts";
import { type PageFlags, printListing, withPageFlags } from "../terminal/pages.ts";
import { formatCount } from "../terminal/text.ts";
import { DELIVERY_COLUMNS, formatAttempts, formatDelivery } from "../views/history.ts";
import { createHooksAction } from "../with-hooks.ts";
import { type FilterFlags, toHistoryFilter, withFilterFlags } from "./history-filter.ts";

type DeliveryFlags = FilterFlags & { event?: string; responseStatus?: ResponseStatusFilter };

type BulkFlags = DeliveryFlags & ReasonOption & { dryRun?: boolean };

/** Text that is not a number is passed on, and the library validates it. */
function parseResponseStatus(value: string): number | string {
  const text = parseNonEmpty(value).trim().toLowerCase();
  return /^\d+$/.test(text) ? Number(text) : text;
}

function toDeliveryFilter(flags: DeliveryFlags): DeliveryFilter {
  return { ...toHistoryFilter(flags), eventId: flags.event, responseStatus: flags.responseStatus };
}

const formatDeliveryCount = (count: number): string => formatCount(count, "delivery", "deliveries");

const CHANGES = [
  ["retry-now", "retryNow", "send a pending delivery's scheduled retry now", "Only a scheduled retry can be sent now"],
  [
    "retry",
    "retry",
    "requeue a delivery",
    "Only a failed, expired or cancelled delivery that still has its body and endpoint, and whose event is not cancelled, can be retried",
  ],
  ["cancel", "cancel", "cancel a pending delivery", "Only a pending delivery can be cancelled"],
] as const;

async function requireDelivery(hooks: Hooklane, id: string): Promise<DeliveryWithBody> {
  const delivery = await hooks.deliveries.get(id);
  if (!delivery) throw createNotFoundError("delivery", id);
  return delivery;
}

export function addDeliveries(program: Command): void {
  const deliveries = program.command("deliveries").description("find, retry and cancel deliveries");
  const addDeliveryCommand = (name: string, description: string): Command =>
    deliveries.command(name).description(description).argument("<id>", "the delivery's id", parseNonEmpty);
  const withDeliveryFilterFlags = (command: Command): Command =>
    withFilterFlags(command)
      .option("--event <id>", "filter by event", parseNonEmpty)
      .option(
        "--response-status <status>",
        "of the last attempt: a status such as 503, a class such as 4xx, or none",
        parseResponseStatus,
      );
  const addBulkCommand = (name: string, description: string): Command =>
    withDeliveryFilterFlags(deliveries.command(name).description(description))
      .option("--dry-run", "count without changing anything")
      .addOption(createReasonFlag());

  withPageFlags(
    withDeliveryFilterFlags(
      deliveries.command("list", { isDefault: true }).description("list deliveries, newest first"),
    ),
  )
    .option(
      "--status <status>",
      "pending, delivered, failed, expired, skipped or cancelled; may be repeated",
      appendList,
    )
    .action(
      createHooksAction((hooks, flags: Flags<DeliveryFlags & PageFlags & { status?: DeliveryStatus[] }>) => {
        const filter = { ...toDeliveryFilter(flags), status: flags.status };
        return printListing(flags, {
          read: (page) => hooks.deliveries.list({ ...filter, ...page }),
          columns: DELIVERY_COLUMNS,
          empty: "No deliveries.",
        });
      }),
    );

  addDeliveryCommand("get", "show a delivery, with its body and the last response").action(
    createHooksAction(async (hooks, flags, id: string) =>
      printResult(flags, await requireDelivery(hooks, id), formatDelivery),
    ),
  );

  addDeliveryCommand("attempts", "list a delivery's attempts").action(
    createHooksAction(async (hooks, flags, id: string) => {
      await requireDelivery(hooks, id);
      printResult(flags, { items: await hooks.deliveries.attempts(id) }, ({ items }) => formatAttempts(items));
    }),
  );

  for (const [name, method, description, rule] of CHANGES) {
    const command = addDeliveryCommand(name, description);
    if (method !== "retryNow") command.addOption(createReasonFlag());
    command.action(
      createHooksAction(async (hooks, flags: Flags<ReasonOption>, id: string) => {
        const changed = await hooks.deliveries[method](id, { reason: flags.reason });
        const delivery = await requireDelivery(hooks, id);
        if (!changed) throw new HooklaneError("CONFLICT", `The delivery's status is ${delivery.status}. ${rule}.`);
        printResult(flags, delivery, ({ status }) => `Delivery ${escapeControlCharacters(id)} is ${status}.`);
      }),
    );
  }

  addBulkCommand("retry-failed", "requeue all failed deliveries that match")
    .option("--limit <count>", "the maximum number of deliveries", createIntegerParser(1))
    .action(
      createHooksAction(async (hooks, flags: Flags<BulkFlags & { limit?: number }>) => {
        const { limit, reason, dryRun } = flags;
        const result = await hooks.deliveries.retryFailed({ ...toDeliveryFilter(flags), limit, reason, dryRun });
        printResult(flags, result, ({ matched, skipped }) => {
          const queued = `${dryRun ? "Would queue" : "Queued"} ${formatDeliveryCount(matched - skipped)} again`;
          return `${queued}${skipped ? `; ${skipped} cannot be retried, or were sent again already` : ""}.`;
        });
      }),
    );

  addBulkCommand("cancel-pending", "cancel all pending deliveries that match; needs at least one filter").action(
    createHooksAction(async (hooks, flags: Flags<BulkFlags>) => {
      const { reason, dryRun } = flags;
      const result = await hooks.deliveries.cancelPending({ ...toDeliveryFilter(flags), reason, dryRun });
      printResult(flags, result, ({ matched, cancelled }) =>
        dryRun ? `Would cancel ${formatDeliveryCount(matched)}.` : `Cancelled ${formatDeliveryCount(cancelled)}.`,
      );
    }),
  );
}
