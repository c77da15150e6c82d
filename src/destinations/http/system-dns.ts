import { lookup, Resolver } from "node:dns/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { FairnessKey } from "../destination.ts";
import { getErrorCode } from "../dispatch-error.ts";
import { FairMutex } from "../fair-mutex.ts";
import { type ResolverConfig, readResolverConfig } from "./resolver-config.ts";

/** How long to wait for the AAAA response after the A response. Some name servers never send one. */
const IPV6_GRACE_MS = 100;
/** A lookup that has waited this long for `getaddrinfo` is dropped, which bounds the queue. */
const MAX_QUEUE_WAIT_MS = 10_000;
const NOT_FOUND_CODES = new Set(["ENOTFOUND", "ENODATA", "EBADNAME"]);
const SERVER_FAILURE_CODES = new Set(["ESERVFAIL", "EREFUSED"]);

/** Process-wide, like the thread pool that runs `getaddrinfo`. */
const getaddrinfoMutex = new FairMutex();

export interface NameSources {
  readConfig(): Promise<ResolverConfig>;
  dns: Pick<Resolver, "resolve4" | "resolve6" | "cancel">;
  getaddrinfo(name: string): Promise<string[]>;
}

export interface SystemDnsOptions {
  /**
   * If true, a server failure under a search domain fails the lookup. Otherwise the search continues, as in glibc,
   * and an internal name such as `billing.dev` could resolve to a public host of the same name.
   */
  allowsInternalNames: boolean;
  /** Replaced by tests. */
  sources?: NameSources;
}

function createSystemSources(): NameSources {
  return {
    readConfig: readResolverConfig,
    dns: new Resolver({ timeout: 2_500, tries: 2 }),
    getaddrinfo: async (name) => (await lookup(name, { all: true })).map(({ address }) => address),
  };
}

/** Returns the names to query for `name`, in the order of resolv.conf(5). */
function listCandidates(name: string, { searchDomains, ndots }: ResolverConfig): string[] {
  if (name.endsWith(".")) return [name];
  const qualified = searchDomains.map((domain) => `${name}.${domain}`);
  return name.split(".").length > ndots ? [name, ...qualified] : [...qualified, name];
}

/**
 * Resolves names in the operating system's order, without `dns.lookup` where possible. `dns.lookup` runs about two
 * lookups at a time for the whole process, so two unresponsive names would delay all others, the database's included.
 * Direct DNS queries have no such limit.
 */
export class SystemDns {
  readonly #sources: NameSources;
  readonly #allowsInternalNames: boolean;
  #isClosed = false;

  constructor({ allowsInternalNames, sources = createSystemSources() }: SystemDnsOptions) {
    this.#sources = sources;
    this.#allowsInternalNames = allowsInternalNames;
  }

  async resolve(name: string, tenant?: FairnessKey): Promise<readonly string[]> {
    const config = await this.#sources.readConfig();
    const listed = config.hosts.get(name.replace(/\.$/, ""));
    if (listed) return listed;
    if (/(^|\.)localhost\.?$/.test(name)) return ["127.0.0.1", "::1"];
    // Other sources take precedence over DNS for single-label and mDNS names.
    if (config.hasOtherSources && /^[^.]*$|\.local\.?$/.test(name)) return this.#callGetaddrinfo(name, tenant);
    try {
      return await this.#search(name, config);
    } catch (error) {
      const code = getErrorCode(error);
      const mayResolveElsewhere = config.hasOtherSources && (NOT_FOUND_CODES.has(code) || code === "EREFUSED");
      // ECONNREFUSED means that this process cannot query the name servers directly.
      if (mayResolveElsewhere || code === "ECONNREFUSED") return this.#callGetaddrinfo(name, tenant);
      throw error;
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#sources.dns.cancel();
  }

  /** If no candidate resolves, throws the error of the query for `name` itself. */
  async #search(name: string, config: ResolverConfig): Promise<string[]> {
    let nameError: unknown;
    for (const candidate of listCandidates(name, config)) {
      try {
        return await this.#queryDns(candidate);
      } catch (error) {
        const code = getErrorCode(error);
        const ignoresServerFailure = candidate === name || !this.#allowsInternalNames;
        if (!NOT_FOUND_CODES.has(code) && !(ignoresServerFailure && SERVER_FAILURE_CODES.has(code))) throw error;
        if (candidate === name) nameError = error;
      }
    }
    throw nameError;
  }

  async #queryDns(name: string): Promise<string[]> {
    if (this.#isClosed) return [];
    const ipv6Query = this.#sources.dns.resolve6(name).catch(() => []);
    const waitForIpv6 = (): Promise<string[]> => Promise.race([ipv6Query, delay(IPV6_GRACE_MS, [], { ref: false })]);
    try {
      return [...(await this.#sources.dns.resolve4(name)), ...(await waitForIpv6())];
    } catch (error) {
      // NXDOMAIN applies to every record type, so a missing AAAA response need not delay the next candidate.
      const ipv6 = await (getErrorCode(error) === "ENOTFOUND" ? waitForIpv6() : ipv6Query);
      if (ipv6.length === 0) throw error;
      return ipv6;
    }
  }

  /** Uses one thread at a time, which leaves the others to the application. */
  #callGetaddrinfo(name: string, tenant: FairnessKey | undefined): Promise<string[]> {
    const queuedAt = performance.now();
    return getaddrinfoMutex.runExclusive(tenant, async () => {
      if (this.#isClosed) return [];
      if (performance.now() - queuedAt <= MAX_QUEUE_WAIT_MS) return this.#sources.getaddrinfo(name);
      throw Object.assign(new Error(`The lookup was queued for more than ${MAX_QUEUE_WAIT_MS} ms.`), {
        code: "ETIMEOUT",
      });
    });
  }
}
