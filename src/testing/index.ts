export { createClock, type TestClock } from "./clock.ts";
export { type ConformanceCheck, conformanceChecks, type HostUnderTest, type OpenHost } from "./conformance.ts";
export {
  type ConsumedMessage,
  type DestinationUnderTest,
  destinationConformanceChecks,
  type OpenQueue,
} from "./destination-conformance.ts";
export { createReceiver, type ReceivedRequest, type Reply, type ScriptedReply, type TestReceiver } from "./receiver.ts";
export { type SignedTestRequest, type SignRequestOptions, signRequest } from "./sign-request.ts";
