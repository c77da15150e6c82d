/** Above this number of tracked copies, a tenant's events wait for the earlier broadcasts to complete. */
const MAX_COPY_COUNT = 100_000;

/**
 * For each unrouted broadcast, the tenants whose streams have received a copy. The state need not be stored: a repeated
 * copy creates no delivery that exists already.
 */
export class BroadcastCopies {
  readonly #tenantsBySeq = new Map<number, Set<string>>();
  #count = 0;

  get isFull(): boolean {
    return this.#count >= MAX_COPY_COUNT;
  }

  has(seq: number, tenant: string): boolean {
    return this.#tenantsBySeq.get(seq)?.has(tenant) ?? false;
  }

  add(seq: number, tenant: string): void {
    if (this.has(seq, tenant)) return;
    this.#tenantsBySeq.getOrInsertComputed(seq, () => new Set()).add(tenant);
    this.#count++;
  }

  deleteUntil(untilSeq: number): void {
    for (const [seq, tenants] of this.#tenantsBySeq) {
      if (seq > untilSeq) continue;
      this.#tenantsBySeq.delete(seq);
      this.#count -= tenants.size;
    }
  }
}
