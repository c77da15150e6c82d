import { type Node, Yallist } from "yallist";

export interface QueueMember<Member> {
  /** Only `FairQueue` links and unlinks it. */
  readonly node: Node<Member>;
}

/** Returns the member's usage level. It may return any level up to `maxLevel` if the true one is not above that. */
export type GetLevel<Member> = (member: Member, maxLevel: number) => number;

/**
 * A round-robin queue whose members each have a usage level. A member that reaches the front with a level above
 * `maxLevel` is throttled, and throttled members are selected in order of level.
 */
export class FairQueue<Member extends QueueMember<Member>> {
  readonly #getLevel: GetLevel<Member>;
  readonly #priority = new Yallist<Member>();
  readonly #normal = new Yallist<Member>();
  /** Sparse, indexed by level. */
  readonly #throttled: Yallist<Member>[] = [];
  #size = 0;
  #wasPriorityLast = false;

  constructor(getLevel: GetLevel<Member>) {
    this.#getLevel = getLevel;
  }

  get size(): number {
    return this.#size;
  }

  /** Infinity if no member is throttled. */
  get lowestThrottledLevel(): number {
    if (this.#size === this.#priority.length + this.#normal.length) return Number.POSITIVE_INFINITY;
    return this.#throttled.findIndex((list) => list?.length > 0);
  }

  isThrottled({ node: { list } }: Member): boolean {
    return list !== undefined && list !== this.#priority && list !== this.#normal;
  }

  /** A member that is already queued keeps its position. */
  add(member: Member, isPriority: boolean): void {
    if (member.node.list) return;
    this.#size++;
    (isPriority ? this.#priority : this.#normal).pushNode(member.node);
  }

  remove({ node }: Member): void {
    if (!node.list) return;
    this.#size--;
    node.list.removeNode(node);
  }

  /** Must be called when a member's level may have changed. */
  updateLevel(member: Member): void {
    if (this.isThrottled(member)) this.#throttle(member, this.#getLevel(member, -1));
  }

  /** Returns the next member with a level of at most `maxLevel`. At most every second one is a priority member. */
  peek(maxLevel: number): Member | undefined {
    const priority = this.#peekList(this.#priority, maxLevel);
    if (priority && !this.#wasPriorityLast) return priority;
    const level = this.lowestThrottledLevel;
    if (level <= maxLevel) return this.#throttled[level]?.head?.value;
    return this.#peekList(this.#normal, maxLevel) ?? priority;
  }

  /** Removes the member that `peek` returned. */
  take(member: Member): void {
    this.#wasPriorityLast = member.node.list === this.#priority;
    this.remove(member);
  }

  #peekList(list: Yallist<Member>, maxLevel: number): Member | undefined {
    while (list.head) {
      const member = list.head.value;
      const level = this.#getLevel(member, maxLevel);
      if (level <= maxLevel) return member;
      this.#throttle(member, level);
    }
    return undefined;
  }

  #throttle({ node }: Member, level: number): void {
    this.#throttled[level] ??= new Yallist();
    if (node.list !== this.#throttled[level]) this.#throttled[level].pushNode(node);
  }
}
