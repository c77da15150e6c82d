export interface ProbeSchedule {
  /** The end of the open breaker's cooldown. */
  probeAt: number | null;
  /** The earliest `due_at` of the lane's timed deliveries. */
  firstRetryAt: number | null;
  /** The earliest `due_at` of its scheduled deliveries. */
  firstScheduledAt: number | null;
  /** The lowest id of the lane's FIFO deliveries, which are due immediately. */
  firstFifoId: number | null;
}

/** A probe is a request for a due delivery, so it needs both the cooldown to end and a delivery to be due. */
export function computeNextProbeAt(schedule: ProbeSchedule, isOrdered: boolean, now: number): number | null {
  const { probeAt, firstRetryAt, firstScheduledAt, firstFifoId } = schedule;
  const dueTimes = [firstRetryAt, firstScheduledAt, firstFifoId === null ? null : now].filter((time) => time !== null);
  if (probeAt === null || dueTimes.length === 0) return null;
  // On an ordered endpoint, a retry blocks the other deliveries.
  const dueAt = isOrdered && firstRetryAt !== null ? firstRetryAt : Math.min(...dueTimes);
  return Math.max(probeAt, dueAt, now);
}
