import type { WorkerLimits } from "../../config/worker-limits.ts";
import type { IdCipher } from "../../crypto/id-cipher.ts";
import type { SenderFactory } from "../../destinations/destination.ts";
import type { ConnectionUsage } from "../../destinations/http/connection-usage.ts";
import { createSenderFactory } from "../../destinations/sender-factory.ts";
import type { Context } from "../../runtime/context.ts";
import { SYSTEM_CLOCK } from "../../util/monotonic-clock.ts";
import { BreakerWriter } from "../lanes/breaker-writer.ts";
import { DeliveryActivator } from "../lanes/delivery-activator.ts";
import { Dispatcher } from "../lanes/dispatcher.ts";
import { loadLaneState } from "../lanes/lane-state.ts";
import { LaneLeaseManager } from "../lanes/lease-manager.ts";
import { PageReader } from "../lanes/page-reader.ts";
import { Recorder } from "../recording/recorder.ts";
import { EndpointCache } from "../requests/endpoint-cache.ts";
import { RequestPreparer } from "../requests/request-preparer.ts";
import type { Scheduler } from "../scheduling/scheduler.ts";
import type { Lease } from "./lease.ts";

/** The router role of one schema, as a heartbeat found it. */
export interface RouterState {
  isRouter: boolean;
  /** Whether no other live worker has the role. */
  isVacant: boolean;
  /** Whether a `drain` call is waiting for the events to be routed. */
  isDraining: boolean;
  peerCount: number;
}

/** `campaign` keeps the role, or takes it if it is vacant. */
export type RouterAction = "campaign" | "release" | "skip";

/**
 * What all sessions of one worker share, in every shard. A session that is stopping counts against the same limits as
 * its successor.
 */
export interface WorkerResources {
  limits: WorkerLimits;
  scheduler: Scheduler;
  connectionUsage: ConnectionUsage;
  generateLeaseId(): number;
  selectRouterAction(state: RouterState): RouterAction;
}

export interface WorkerDependencies extends WorkerResources {
  context: Context;
}

/** The components that fetch, send and record deliveries under one lease. */
export interface DeliveryPipeline {
  lanes: LaneLeaseManager;
  dispatcher: Dispatcher;
  senders: SenderFactory;
  recorder: Recorder;
  breakerWriter: BreakerWriter;
}

export function createDeliveryPipeline(
  { context, limits, scheduler, connectionUsage }: WorkerDependencies,
  session: { lease: Lease; idCipher: IdCipher; stopSignal: AbortSignal; onServerChanged(): void },
): DeliveryPipeline {
  const { config, notices } = context;
  const { lease, idCipher, stopSignal, onServerChanged } = session;
  const { clock, identity } = lease;
  const senders = createSenderFactory({
    network: config.network,
    httpClient: config.httpClient,
    responseChars: config.limits.responseChars,
    maxOpenConnections: limits.maxOpenConnections,
    connectionUsage,
    shardCount: config.store.shardCount,
  });
  const endpointCache = new EndpointCache(context, senders);
  const preparer = new RequestPreparer(context, identity.worker, endpointCache);
  const dispatcher = new Dispatcher(preparer, clock, notices, stopSignal);
  const recorder = new Recorder(context, identity.worker, idCipher, () => lanes.updateAll());
  const breakerWriter = new BreakerWriter(context, identity.worker, clock, recorder);
  const lanes: LaneLeaseManager = new LaneLeaseManager({
    context,
    identity,
    lease,
    clock,
    timers: SYSTEM_CLOCK,
    scheduler,
    maxRequests: limits.maxRequests,
    pageReader: new PageReader(context),
    activator: new DeliveryActivator(context, identity.worker),
    dispatcher,
    recorder,
    breakerPolicy: config.breaker,
    breakerWriter,
    loadState: (revision, row) => loadLaneState(context, endpointCache, revision, row),
    onServerChanged,
  });
  return { lanes, dispatcher, senders, recorder, breakerWriter };
}
