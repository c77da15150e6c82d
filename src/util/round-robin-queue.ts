import { Yallist } from "yallist";

/** A queue that is FIFO for each key and round-robin between keys. Every operation takes constant time. */
export class RoundRobinQueue<Key, Item> {
  readonly #itemsByKey = new Map<Key, Yallist<Item>>();
  /** The keys that have items, in the order in which they are served. */
  readonly #keys = new Yallist<Key>();

  push(key: Key, item: Item): void {
    const items = this.#itemsByKey.getOrInsertComputed(key, () => new Yallist());
    if (items.push(item) === 1) this.#keys.push(key);
  }

  /** Returns the item that `shift` would return. */
  peek(): Item | undefined {
    const { head } = this.#keys;
    return head && this.#itemsByKey.get(head.value)?.head?.value;
  }

  shift(): Item | undefined {
    if (this.#keys.length === 0) return undefined;
    const key = this.#keys.shift() as Key;
    const items = this.#itemsByKey.get(key) as Yallist<Item>;
    const item = items.shift();
    if (items.length > 0) this.#keys.push(key);
    else this.#itemsByKey.delete(key);
    return item;
  }
}
