/**
 * How a row of the queue is selected for sending.
 * `fifo`: in order of id. `test`: at once, even when its endpoint is blocked. `timed`: at its `due_at`.
 * The last two kinds are deferred: a lane does not fetch them until `activateDeliveries` has made them `timed`.
 * `parked`: it waits for an earlier delivery with its ordering key. `scheduled`: it waits for its event's `deliverAt`.
 */
export const QueueKind = { fifo: 0, test: 1, timed: 2, parked: 3, scheduled: 4 } as const;
