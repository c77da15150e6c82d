import type { EventFields, EventInput } from "../../api/events.ts";
import { parseJson } from "../../http/event-json.ts";
import { prepareEvent } from "../../publish/prepare.ts";
import { getContext } from "../../runtime/context.ts";
import { rawJson } from "../../util/json/raw-json.ts";
import { createInvalidInputError } from "../errors.ts";
import { type GlobalFlags, toTenantFilter } from "../flags.ts";
import { printResult } from "../terminal/output.ts";
import { parseTimeFlag, readValue, withErrorPrefix } from "../values.ts";
import { withHooks } from "../with-hooks.ts";
import { type FileFlags, sendFile } from "./send-file.ts";

export interface SendFlags extends GlobalFlags, FileFlags {
  data?: string;
  body?: string;
  file?: string;
  broadcast?: boolean;
  idempotencyKey?: string;
  correlationId?: string;
  subject?: string;
  channel?: string[];
  endpoint?: string[];
  ttl?: string;
  deliverAt?: string;
  orderingKey?: string;
  envelope?: boolean;
}

const USAGE = `Specify a type and its data, as in: hooklane send order.created --data '{"id":1}'. For a file of events, use --file.`;

/** `envelope` is a field of the event, so it is removed from the flags that configure the instance. */
export async function send({ envelope, ...flags }: SendFlags, type: string | undefined): Promise<void> {
  const { file, idempotencyKey, correlationId, subject, channel: channels, endpoint: endpointIds, ttl } = flags;
  const fields = {
    ...toTenantFilter(flags),
    idempotencyKey,
    correlationId,
    subject,
    channels,
    endpointIds,
    ttl,
    deliverAt: parseTimeFlag("--deliver-at", flags.deliverAt, "future"),
    orderingKey: flags.orderingKey,
    envelope,
  };
  if (file !== undefined) return withHooks(flags, (hooks) => sendFile(hooks, file, { ...fields, type }, flags));
  if (flags.fromLine !== undefined) throw createInvalidInputError("--from-line needs --file.");
  if (type === undefined) throw createInvalidInputError(USAGE);
  return sendOne(flags, { ...fields, type, ...(await readContent(flags)) });
}

async function readContent({ data, body }: SendFlags): Promise<{ data: unknown } | { body: string }> {
  const input = await readValue(data ?? body);
  if (input === undefined) throw createInvalidInputError(USAGE);
  withErrorPrefix(data === undefined ? "--body" : "--data", () => parseJson(input));
  return data === undefined ? { body: input } : { data: rawJson(input.trim()) };
}

function sendOne(flags: SendFlags, event: EventInput & EventFields): Promise<void> {
  const { broadcast = false } = flags;
  return withHooks(flags, async (hooks) => {
    if (flags.dryRun) {
      const { config, eventTypes } = getContext(hooks);
      const prepared = await prepareEvent(event, { scope: undefined, broadcast }, config);
      (await eventTypes.refresh()).assertValidEvent(prepared);
      return printResult(flags, { dryRun: true }, () => "The event is valid. Nothing was stored.");
    }
    const result = await (broadcast ? hooks.broadcast(event as EventInput & { tenantId?: never }) : hooks.send(event));
    printResult(flags, result, ({ id, reused }) => (reused ? `${id} (stored earlier, under the same key)` : id));
  });
}
