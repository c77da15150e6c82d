import { type Command, Option } from "commander";
import { appendList, createAction, createIntegerParser, parseDuration, parseNonEmpty } from "../flags.ts";
import type { SendFlags } from "../publish/send.ts";

export function addSend(program: Command): void {
  program
    .command("send")
    .description("publish one event, or a JSON Lines file of them")
    .argument("[type]", "the event's type, such as order.created")
    .option("--data <json|@file>", "its data; @- reads standard input")
    .addOption(new Option("--body <json|@file>", "a pre-serialized body, instead of data").conflicts("data"))
    .option("--tenant <id>", "the tenant", parseNonEmpty)
    .addOption(new Option("--broadcast", "publish to every tenant").conflicts("tenant"))
    .option("--idempotency-key <key>", "an event with a duplicate key is not stored", parseNonEmpty)
    .option("--correlation-id <id>", "a correlation id, for searching the history", parseNonEmpty)
    .option("--subject <person>", "the data subject, for erasure", parseNonEmpty)
    .option("--channel <name>", "a channel; may be repeated", appendList)
    .option("--endpoint <id>", "only to this endpoint; may be repeated", appendList)
    .option("--ttl <period>", "the time after which undelivered events expire", parseDuration)
    .option("--deliver-at <time>", "not before this time: 2027-01-31T09:00:00Z, or 2h for two hours from now")
    .option("--ordering-key <key>", "deliver in order with the other events of this key", parseNonEmpty)
    .option("--envelope", "wrap the data in an envelope, whatever the default")
    .option("--no-envelope", "send the data as the whole body")
    .addOption(
      new Option("--file <path>", "one event per line; - reads standard input")
        .argParser(parseNonEmpty)
        .conflicts(["data", "body", "broadcast", "idempotencyKey"]),
    )
    .option("--from-line <number>", "skip the lines before this one", createIntegerParser(1))
    .option("--dry-run", "validate without storing")
    .action(
      createAction(async (flags: SendFlags, type?: string) => (await import("../publish/send.ts")).send(flags, type)),
    );
}
