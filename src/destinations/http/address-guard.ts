import { isIP } from "node:net";
import { UrlValidationError } from "../../api/errors.ts";
import type { NetworkOptions } from "../../api/options.ts";
import { withTimeout } from "../../util/timeout.ts";
import { HostResolver } from "./host-resolver.ts";
import { NetworkPolicy } from "./network-policy.ts";
import { getHost, parseEndpointUrl } from "./url.ts";

const LOOKUP_TIMEOUT_MS = 2_000;

export interface AddressGuard {
  /** Rejects with `UrlValidationError`. A name that does not resolve is accepted: each connection is checked again. */
  checkUrl(url: string): Promise<void>;
}

/** Uses a new resolver, so that the result is not cached and a query that times out can be cancelled. */
async function resolveWithTimeout(host: string, network: NetworkOptions): Promise<readonly string[]> {
  const resolver = new HostResolver(network);
  const addresses = await withTimeout(resolver.resolve(host), LOOKUP_TIMEOUT_MS, () => []).catch(() => []);
  resolver.close();
  return addresses;
}

export function createAddressGuard(network: NetworkOptions): AddressGuard {
  const policy = new NetworkPolicy(network);
  return {
    async checkUrl(text) {
      const url = new URL(parseEndpointUrl(text).url);
      policy.checkUrl(url);
      if (policy.allowsEveryAddress || isIP(getHost(url))) return;
      policy.checkAddresses(url, await resolveWithTimeout(getHost(url), network));
    },
  };
}

/** Returns the addresses of the URL's host. Unlike `AddressGuard`, it also rejects a name that does not resolve. */
export async function resolveAllowedAddresses(text: string, network: NetworkOptions): Promise<readonly string[]> {
  const policy = new NetworkPolicy(network);
  const url = new URL(parseEndpointUrl(text).url);
  policy.checkUrl(url);
  const host = getHost(url);
  const addresses = isIP(host) ? [host] : await resolveWithTimeout(host, network);
  if (addresses.length === 0) {
    const message = `The host ${host} did not resolve to an address within ${LOOKUP_TIMEOUT_MS} ms.`;
    throw new UrlValidationError(message, { reason: "invalid_target", url: url.href });
  }
  policy.checkAddresses(url, addresses);
  return addresses;
}
