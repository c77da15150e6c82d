import { readContents } from "../queries/contents.ts";
import { activateDeliveries, readDeferredKeys } from "../queries/deferred-deliveries.ts";
import { claimLanes, readDueTenants } from "../queries/lane-claims.ts";
import { advanceLaneRetries, confirmLanes, saveLanes } from "../queries/lanes.ts";
import { readOutbox } from "../queries/outbox.ts";
import { recordResults } from "../queries/outcomes.ts";
import { readPages } from "../queries/pages.ts";
import { publish, publishOne, publishUnlessBlocked } from "../queries/publish.ts";
import { readEndpointConfigs } from "../queries/revisions.ts";
import { commitRouting, readRoutingContents } from "../queries/routing.ts";
import { readAllSubscribers, readSubscriberRevisions, readSubscribers } from "../queries/subscribers.ts";
import { heartbeat } from "../queries/workers.ts";
import type { Query } from "../sql/query.ts";
import type { Shape } from "../sql/shape.ts";

/** The queries that `migrate` installs as functions on PostgreSQL. */
export const ROUTINES: readonly Query<Shape, never>[] = [
  publish,
  publishOne,
  publishUnlessBlocked,
  readOutbox,
  readSubscribers,
  readAllSubscribers,
  readSubscriberRevisions,
  readRoutingContents,
  commitRouting,
  heartbeat,
  readDueTenants,
  claimLanes,
  activateDeliveries,
  readDeferredKeys,
  confirmLanes,
  saveLanes,
  advanceLaneRetries,
  readEndpointConfigs,
  readPages,
  readContents,
  recordResults,
];
