import type * as deliveries from "../../../src/api/deliveries.ts";
import type * as endpoints from "../../../src/api/endpoints.ts";
import type * as events from "../../../src/api/events.ts";
import type * as hooklane from "../../../src/api/hooklane.ts";
import type * as wire from "../../../src/http/wire-types.ts";

export type { Page } from "../../../src/api/common.ts";
export type { DeliveryCount, DeliveryStatus } from "../../../src/api/deliveries.ts";
export type { MatchValue, RecoverProgress, VerifyResult } from "../../../src/api/endpoints.ts";
export type { ExplanationCode, ReplayResult } from "../../../src/api/events.ts";
export type { EndpointField, EventType, Problem, Session } from "../../../src/http/wire-types.ts";

export type AccessToken = wire.Wire<wire.AccessToken>;
export type Attempt = wire.Wire<deliveries.Attempt>;
export type Delivery = wire.Wire<deliveries.Delivery>;
export type DeliveryWithBody = wire.Wire<deliveries.DeliveryWithBody>;
export type Endpoint = wire.Wire<endpoints.Endpoint>;
export type EndpointWithSecret = wire.Wire<endpoints.EndpointWithSecret>;
export type EventRecord = wire.Wire<events.EventRecord>;
export type EventWithBody = wire.Wire<events.EventWithBody>;
export type Explanation = wire.Wire<events.Explanation>;
export type Health = wire.Wire<hooklane.Health>;
export type RecoverLine = wire.Wire<wire.RecoverLine>;
export type RecoverResult = Extract<RecoverLine, { result: unknown }>["result"];
export type RetryFailedResult = wire.Wire<deliveries.RetryFailedResult>;
export type Stats = wire.Wire<endpoints.Stats>;
export type Bucket = Stats["buckets"][number];
