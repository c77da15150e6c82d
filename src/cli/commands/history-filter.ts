import type { Command } from "commander";
import type { DeliveryFilter } from "../../api/deliveries.ts";
import { parseNonEmpty, type TenantFlags, toTenantFilter, withRangeFlags, withTenantFlags } from "../flags.ts";
import { parseTimeRange, type RangeFlags } from "../values.ts";

export interface FilterFlags extends TenantFlags, RangeFlags {
  endpoint?: string;
  type?: string;
  correlationId?: string;
  idempotencyKey?: string;
  search?: string;
}

/** Adds the filter flags that events and deliveries share. */
export function withFilterFlags(command: Command): Command {
  return withRangeFlags(withTenantFlags(command))
    .option("--endpoint <id>", "filter by endpoint", parseNonEmpty)
    .option("--type <type>", "only of this event type", parseNonEmpty)
    .option("--correlation-id <id>", "only with this correlation id", parseNonEmpty)
    .option("--idempotency-key <key>", "only with this idempotency key", parseNonEmpty)
    .option("--search <text>", "an event id, delivery id, idempotency key, correlation id or type", parseNonEmpty);
}

export function toHistoryFilter(flags: FilterFlags): Omit<DeliveryFilter, "eventId" | "responseStatus"> {
  const { endpoint: endpointId, type, correlationId, idempotencyKey, search } = flags;
  return {
    ...toTenantFilter(flags),
    ...parseTimeRange(flags),
    endpointId,
    type,
    correlationId,
    idempotencyKey,
    search,
  };
}
