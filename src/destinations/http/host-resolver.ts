import { isIP, type LookupFunction } from "node:net";
import { LRUCache } from "lru-cache";
import type { NetworkOptions } from "../../api/options.ts";
import type { FairnessKey } from "../destination.ts";
import { DispatchError } from "../dispatch-error.ts";
import { SystemDns } from "./system-dns.ts";

const CACHE_TTL_MS = 5_000;
const MAX_CACHED_NAMES = 20_000;

function callLookup(lookup: LookupFunction, name: string): Promise<string[]> {
  return new Promise((resolve, reject) => {
    lookup(name, { all: true }, (error, result) => {
      if (error) reject(error);
      else resolve(Array.isArray(result) ? result.map(({ address }) => address) : [result]);
    });
  });
}

/** Resolves host names. Concurrent lookups of one name share a query, and addresses are cached for `CACHE_TTL_MS`. */
export class HostResolver {
  readonly #lookup: LookupFunction | undefined;
  readonly #allowsInternalNames: boolean;
  // `maxSize`, unlike `max`, does not preallocate. The address guard creates a resolver for each URL.
  readonly #cache = new LRUCache<string, Promise<readonly string[]>>({
    maxSize: MAX_CACHED_NAMES,
    ttl: CACHE_TTL_MS,
    sizeCalculation: () => 1,
  });
  #systemDns: SystemDns | undefined;

  constructor({ lookup, allowPrivate = false }: Pick<NetworkOptions, "lookup" | "allowPrivate">) {
    this.#lookup = lookup;
    this.#allowsInternalNames = typeof allowPrivate === "boolean" ? allowPrivate : allowPrivate.length > 0;
  }

  /** Returns at least one address, or rejects with a `DispatchError`. */
  async resolve(host: string, tenant?: FairnessKey): Promise<readonly string[]> {
    if (isIP(host)) return [host];
    const cached = this.#cache.get(host);
    if (cached) return cached;
    // A pending lookup expires like any other entry, so one that never settles cannot block its name permanently.
    const result = this.#resolveUncached(host, tenant);
    this.#cache.set(host, result);
    result.then(
      () => this.#cache.set(host, result),
      () => this.#cache.delete(host),
    );
    return result;
  }

  close(): void {
    this.#systemDns?.close();
  }

  async #resolveUncached(name: string, tenant: FairnessKey | undefined): Promise<readonly string[]> {
    try {
      const addresses = await (this.#lookup
        ? callLookup(this.#lookup, name)
        : this.#getSystemDns().resolve(name, tenant));
      // `net.connect` would resolve anything other than an IP address again, and bypass the address check.
      if (addresses.length > 0 && addresses.every((address) => isIP(address))) return addresses;
    } catch (error) {
      throw DispatchError.withCode("The host name could not be resolved", error);
    }
    throw new DispatchError("The host name has no address");
  }

  #getSystemDns(): SystemDns {
    this.#systemDns ??= new SystemDns({ allowsInternalNames: this.#allowsInternalNames });
    return this.#systemDns;
  }
}
