import { runDetached } from "../util/async-context.ts";

const MAX_ENTRIES = 50_000;
const ENTRY_TTL_MS = 60_000;

type LoadValues<Value> = (keys: readonly string[]) => Promise<ReadonlyMap<string, Value>>;

/** Caches lookups, including misses. One batch loads at a time, so a flood of unknown keys uses one connection. */
export class LookupCache<Value> {
  readonly #loadValues: LoadValues<Value>;
  /** An entry is added before its load starts, so `clear` also discards the loads in flight. */
  readonly #entries = new Map<string, { value: Promise<Value | undefined>; expiresAt: number }>();
  #nextBatch: { keys: string[]; values: ReturnType<LoadValues<Value>> } | undefined;
  #lastLoad: Promise<unknown> = Promise.resolve();

  constructor(loadValues: LoadValues<Value>) {
    this.#loadValues = loadValues;
  }

  get(key: string): Promise<Value | undefined> {
    const now = performance.now();
    const cached = this.#entries.get(key);
    if (cached && cached.expiresAt > now) return cached.value;
    if (this.#entries.size >= MAX_ENTRIES) this.clear();
    const value = this.#enqueueLoad(key);
    this.#entries.set(key, { value, expiresAt: now + ENTRY_TTL_MS });
    value.catch(() => this.#entries.delete(key));
    return value;
  }

  clear(): void {
    this.#entries.clear();
  }

  async #enqueueLoad(key: string): Promise<Value | undefined> {
    if (!this.#nextBatch) {
      const keys: string[] = [];
      const values = this.#lastLoad.then(() => {
        this.#nextBatch = undefined;
        return runDetached(() => this.#loadValues(keys));
      });
      this.#nextBatch = { keys, values };
      this.#lastLoad = values.catch(() => {});
    }
    this.#nextBatch.keys.push(key);
    return (await this.#nextBatch.values).get(key);
  }
}
