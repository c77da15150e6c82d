import type { MatchCondition } from "../../api/match.ts";
import { getValueAtPath, type RoutableEvent, type Subscriber } from "../../domain/match.ts";
import { getOperandKey, getValueKey, isOperators } from "../../domain/match-condition.ts";
import type { Subscription } from "../../domain/revision.ts";

/** An endpoint at one revision. */
export interface Recipient extends Subscriber {
  key: number;
  tenant: string;
  revision: number;
  /** The length of the subscription as JSON, to which its memory and its matching time are proportional. */
  subscriptionLength: number;
}

/** Testing this many members is as fast as an index lookup. */
const MAX_LINEAR_SCAN_SIZE = 32;

/** The prefix of a type pattern, up to its first wildcard. */
const TYPE = Symbol("type");
const CHANNEL = Symbol("channel");

/** Separates a path from a prefix length in an `IndexField`. A path cannot contain a control character. */
const PREFIX_SEPARATOR = "\0";

/** A property of an event. A string is a path in its data, or a prefix of the string at a path. */
type IndexField = typeof TYPE | typeof CHANNEL | string;

/** Every event that the subscription matches has one of `values` for `field`. */
interface Condition {
  field: IndexField;
  values: readonly unknown[];
}

export function compareKeys(a: Recipient, b: Recipient): number {
  return a.key - b.key;
}

/** `$ne`, `$exists` and comparisons select too many values to be listed, so they are tested after the lookup. */
function getPathConditions(path: string, condition: MatchCondition): Condition[] {
  if (!isOperators(condition)) return [{ field: path, values: [getOperandKey(condition)] }];
  const { $in, $prefix } = condition;
  if ($in !== undefined) return [{ field: path, values: $in.map(getOperandKey) }];
  return $prefix === undefined ? [] : [{ field: `${path}${PREFIX_SEPARATOR}${$prefix.length}`, values: [$prefix] }];
}

function getConditions({ types, channels, match }: Subscription): Condition[] {
  const conditions: Condition[] = [{ field: TYPE, values: types.map((glob) => glob.split("*", 1)[0] as string) }];
  if (channels.length > 0) conditions.push({ field: CHANNEL, values: channels });
  return conditions.concat(
    Object.entries(match ?? {}).flatMap(([path, condition]) => getPathConditions(path, condition)),
  );
}

function getFieldValues(
  field: IndexField,
  { type, channels }: RoutableEvent,
  getData: () => unknown,
): Iterable<unknown> {
  if (field === TYPE) return Array.from({ length: type.length + 1 }, (_, length) => type.slice(0, length));
  if (field === CHANNEL) return channels;
  const separatorIndex = field.indexOf(PREFIX_SEPARATOR);
  if (separatorIndex === -1) return [getValueKey(getValueAtPath(getData(), field))];
  const value = getValueAtPath(getData(), field.slice(0, separatorIndex));
  return typeof value === "string" ? [value.slice(0, Number(field.slice(separatorIndex + 1)))] : [];
}

/** An inverted index that lists each recipient under the most selective condition of its subscription. */
class SubscriptionIndex {
  readonly byKey = new Map<number, Recipient>();
  readonly #byId = new Map<string, Recipient>();
  readonly #postings = new Map<IndexField, Map<unknown, Set<Recipient>>>();
  #hasPathPostings = false;

  add(recipient: Recipient): void {
    this.byKey.set(recipient.key, recipient);
    this.#byId.set(recipient.endpointId, recipient);
    const { field, values } = getConditions(recipient.subscription).reduce((best, other) =>
      this.#estimateCost(other) < this.#estimateCost(best) ? other : best,
    );
    const byValue = this.#postings.getOrInsertComputed(field, () => new Map());
    for (const value of values) byValue.getOrInsertComputed(value, () => new Set()).add(recipient);
    if (typeof field !== "string" || this.#hasPathPostings) return;
    this.#hasPathPostings = true;
    // The router now reads every body, so re-index the earlier recipients: a path may be their most selective
    // condition.
    for (const earlier of [...this.byKey.values()]) {
      if (earlier.subscription.match === null) continue;
      this.delete(earlier.key);
      this.add(earlier);
    }
  }

  delete(key: number): void {
    const recipient = this.byKey.get(key);
    if (!recipient) return;
    this.byKey.delete(key);
    this.#byId.delete(recipient.endpointId);
    for (const { field, values } of getConditions(recipient.subscription)) {
      const byValue = this.#postings.get(field);
      for (const value of values) {
        const recipients = byValue?.get(value);
        if (recipients?.delete(recipient) && recipients.size === 0) byValue?.delete(value);
      }
      if (byValue?.size === 0) this.#postings.delete(field);
    }
  }

  findCandidates(event: RoutableEvent, getData: () => unknown): Recipient[] {
    if (event.endpointIds) return [...event.endpointIds].flatMap((id) => this.#byId.get(id) ?? []).sort(compareKeys);
    const candidates: Recipient[] = [];
    for (const [field, byValue] of this.#postings) {
      for (const value of getFieldValues(field, event, getData)) {
        for (const recipient of byValue.get(value) ?? []) candidates.push(recipient);
      }
    }
    return candidates.sort(compareKeys).filter((recipient, index, sorted) => recipient !== sorted[index - 1]);
  }

  /** The first posting under a path makes the router read every body, so it must save `MAX_LINEAR_SCAN_SIZE` tests. */
  #estimateCost({ field, values }: Condition): number {
    const byValue = this.#postings.get(field);
    const postingCount = values.reduce((max: number, value) => Math.max(max, byValue?.get(value)?.size ?? 0), 0);
    return typeof field === "string" && !this.#hasPathPostings ? postingCount + MAX_LINEAR_SCAN_SIZE : postingCount;
  }
}

/** The endpoints of one tenant, or of all tenants, at their current revisions. */
export class SubscriptionSet {
  /** The sum of the members' `subscriptionLength`. */
  subscriptionLength = 0;
  /** The highest revision of any member that has been updated since its creation. */
  #lastUpdateSeq = 0;
  #members: readonly Recipient[] | SubscriptionIndex = [];

  get size(): number {
    return this.#members instanceof SubscriptionIndex ? this.#members.byKey.size : this.#members.length;
  }

  /** Adds or replaces the endpoint, or removes it if `recipient` is undefined. */
  set(key: number, recipient: Recipient | undefined): void {
    if (recipient && recipient.revision !== key)
      this.#lastUpdateSeq = Math.max(this.#lastUpdateSeq, recipient.revision);
    this.subscriptionLength += (recipient?.subscriptionLength ?? 0) - (this.#get(key)?.subscriptionLength ?? 0);
    if (this.#members instanceof SubscriptionIndex) {
      this.#members.delete(key);
      if (recipient) this.#members.add(recipient);
      return;
    }
    const members = this.#members.filter((member) => member.key !== key).concat(recipient ?? []);
    this.#members = members.length > MAX_LINEAR_SCAN_SIZE ? new SubscriptionIndex() : members.sort(compareKeys);
    if (this.#members instanceof SubscriptionIndex) for (const member of members) this.#members.add(member);
  }

  /** Returns the members that have been updated, as opposed to created, after `seq`. */
  findUpdatedAfter(seq: number): Recipient[] {
    if (this.#lastUpdateSeq < seq) return [];
    const members = this.#members instanceof SubscriptionIndex ? this.#members.byKey : this.#members;
    return members
      .values()
      .filter(({ key, revision }) => revision > seq && revision !== key)
      .toArray();
  }

  /** Returns a superset of the matching members, in order of key. Calls `getData` only if the body can narrow it. */
  findCandidates(event: RoutableEvent, getData: () => unknown): readonly Recipient[] {
    return this.#members instanceof SubscriptionIndex ? this.#members.findCandidates(event, getData) : this.#members;
  }

  #get(key: number): Recipient | undefined {
    const members = this.#members;
    return members instanceof SubscriptionIndex ? members.byKey.get(key) : members.find((member) => member.key === key);
  }
}
