import { randomInt } from "node:crypto";

const LEASES_PER_WORKER = 2 ** 16;
const MAX_WORKER_ID = 2 ** 36;

/** Returns a generator of lease ids that share their high bits, by which `health` recognises one worker in every shard. */
export function createLeaseIdGenerator(): () => number {
  const workerId = randomInt(1, MAX_WORKER_ID);
  let leaseCount = 0;
  return () => workerId * LEASES_PER_WORKER + (leaseCount++ % LEASES_PER_WORKER);
}

export function getWorkerId(leaseId: number): number {
  return Math.floor(leaseId / LEASES_PER_WORKER);
}
