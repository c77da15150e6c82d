import type { Migration } from "../migration.ts";
import { ACCESS } from "./access.ts";
import { CLOCK_WATERMARK } from "./clock-watermark.ts";
import { DEFERRED_DELIVERIES } from "./deferred-deliveries.ts";
import { DELIVERY_STATS, DELIVERY_STATS_BACKFILL } from "./delivery-stats.ts";
import { ENCRYPTION_KEY_TAG } from "./encryption-key-tag.ts";
import { ENDPOINT_LOOKUP } from "./endpoint-lookup.ts";
import { EVENT_ENVELOPE } from "./event-envelope.ts";
import { EVENT_TYPES } from "./event-types.ts";
import { HISTORY_COLUMNS } from "./history-columns.ts";
import { IDEMPOTENT_REQUESTS } from "./idempotent-requests.ts";
import { OUTBOX_STREAMS } from "./outbox-streams.ts";
import { QUEUE_KIND } from "./queue-kind.ts";
import { RELEASE_LANES } from "./release-lanes.ts";
import { RENAMES } from "./renames.ts";
import { RESPONSE_STATUS_INDEX } from "./response-status-index.ts";
import { SCHEDULING } from "./scheduling.ts";
import { SHARDS } from "./shards.ts";
import { TENANTS } from "./tenants.ts";
import { WORKER_STATUS } from "./worker-status.ts";

/** Runs while 0.1.0 is still up: it must not rewrite a history table, or break the `send` of that release. */
export const VERSION_2: Migration = {
  changes: [
    RENAMES,
    DELIVERY_STATS,
    DELIVERY_STATS_BACKFILL,
    HISTORY_COLUMNS,
    QUEUE_KIND,
    WORKER_STATUS,
    ENCRYPTION_KEY_TAG,
    SCHEDULING,
    ENDPOINT_LOOKUP,
    TENANTS,
    EVENT_TYPES,
    SHARDS,
    RELEASE_LANES,
    CLOCK_WATERMARK,
    OUTBOX_STREAMS,
    EVENT_ENVELOPE,
    IDEMPOTENT_REQUESTS,
    ACCESS,
    DEFERRED_DELIVERIES,
  ],
  concurrentIndexes: [RESPONSE_STATUS_INDEX],
};
