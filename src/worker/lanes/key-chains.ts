import type { QueuedDelivery } from "../../store/queries/pages.ts";

/** `deferral` is set for a delivery that is not to be sent, but stored with that kind. */
export type BufferedDelivery = QueuedDelivery & { deferral?: "parked" | "scheduled" };

/** Returns the time from which `delivery` could be sent, disregarding retries and order. */
export function getAvailableAt({ enqueuedAt, deliverAt }: QueuedDelivery): number {
  return Math.max(enqueuedAt, deliverAt ?? 0);
}

interface Chain {
  /** The deliveries of the key that have been fetched and not yet recorded. */
  readonly memberIds: Set<number>;
  readonly waiting: BufferedDelivery[];
  /** The member that is ready or in flight. */
  activeId: number | null;
  /** Once a member has failed or is being parked, later ones must be parked too. */
  isClosed: boolean;
}

/** Implements `ordered: "key"`: lets one delivery of each ordering key be ready at a time, in order of arrival. */
export class KeyChains {
  readonly #chains = new Map<string, Chain>();
  readonly #onReady: (delivery: BufferedDelivery) => void;
  readonly #onKeyIdle: (key: string) => void;
  #waitingCount = 0;

  /** `onReady` gets each delivery that is to be sent or parked. `onKeyIdle`: a key has no delivery in memory any more. */
  constructor(onReady: (delivery: BufferedDelivery) => void, onKeyIdle: (key: string) => void) {
    this.#onReady = onReady;
    this.#onKeyIdle = onKeyIdle;
  }

  get waitingCount(): number {
    return this.#waitingCount;
  }

  contains({ orderingKey }: Pick<QueuedDelivery, "orderingKey">, id: number): boolean {
    return orderingKey !== null && this.#chains.get(orderingKey)?.memberIds.has(id) === true;
  }

  /** `isBlocked`: an earlier delivery of the key may be in the queue table and not in memory. */
  add(delivery: BufferedDelivery, key: string, isBlocked: boolean, maxWaitingCount: number): void {
    const chain = this.#chains.getOrInsertComputed(key, createChain);
    chain.memberIds.add(delivery.id);
    chain.isClosed ||= isBlocked || (chain.activeId !== null && this.#waitingCount >= maxWaitingCount);
    if (chain.isClosed) this.#park(delivery);
    else if (chain.activeId === null) this.#activate(chain, delivery);
    else {
      chain.waiting.push(delivery);
      this.#waitingCount++;
    }
  }

  /** `isFinal` is false if the delivery stays in the queue, and so blocks its key. */
  markEnded({ id, orderingKey }: QueuedDelivery, isFinal: boolean): void {
    const chain = orderingKey === null ? undefined : this.#chains.get(orderingKey);
    if (chain?.activeId !== id) return;
    chain.activeId = null;
    chain.isClosed ||= !isFinal;
    const successors = chain.waiting.splice(0, isFinal ? 1 : chain.waiting.length);
    this.#waitingCount -= successors.length;
    for (const successor of successors) {
      if (isFinal) this.#activate(chain, successor);
      else this.#park(successor);
    }
  }

  /** Removes a delivery that has been recorded or discarded. */
  remove({ id, orderingKey }: QueuedDelivery): void {
    const chain = orderingKey === null ? undefined : this.#chains.get(orderingKey);
    if (!chain?.memberIds.delete(id)) return;
    if (chain.activeId === id) chain.activeId = null;
    if (chain.memberIds.size > 0) return;
    this.#chains.delete(orderingKey as string);
    this.#onKeyIdle(orderingKey as string);
  }

  /** Dequeues and returns the waiting deliveries. The caller must then call `remove` for each. */
  takeWaiting(): BufferedDelivery[] {
    if (this.#waitingCount === 0) return [];
    this.#waitingCount = 0;
    return [...this.#chains.values()].flatMap(({ waiting }) => waiting.splice(0));
  }

  #activate(chain: Chain, delivery: BufferedDelivery): void {
    chain.activeId = delivery.id;
    this.#onReady(delivery);
  }

  #park(delivery: BufferedDelivery): void {
    delivery.deferral = "parked";
    this.#onReady(delivery);
  }
}

function createChain(): Chain {
  return { memberIds: new Set(), waiting: [], activeId: null, isClosed: false };
}
