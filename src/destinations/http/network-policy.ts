import { isIP } from "node:net";
import { type UrlRefusal, UrlValidationError } from "../../api/errors.ts";
import type { NetworkOptions } from "../../api/options.ts";
import { type AddressRejectionReason, type Cidr, classifyAddress, parseCidr } from "./address.ts";
import { getHost } from "./url.ts";

const LOCAL_NAME_PATTERN = /(^|\.)(localhost|localdomain|local|internal|home\.arpa|ip6-localhost|ip6-loopback)\.*$/;
const HINT = "Use a public address, or allow this one with network.allowPrivate (--allow-private on the command line)";

const ADDRESS_KINDS: Readonly<Record<AddressRejectionReason, string>> = {
  loopback: "a loopback address",
  private: "a private address",
  link_local: "a link-local address",
  invalid_target: "a reserved address",
};

function createUrlError(url: URL, reason: UrlRefusal, problem: string, resolvedIp?: string): UrlValidationError {
  return new UrlValidationError(`The URL ${problem}.`, { reason, url: url.href, resolvedIp });
}

/** Decides which URLs and addresses are allowed. It performs no I/O, and rejects by throwing `UrlValidationError`. */
export class NetworkPolicy {
  readonly allowsEveryAddress: boolean;
  readonly #allowsHttp: boolean;
  readonly #allowedRanges: readonly Cidr[];

  constructor({ allowPrivate, allowHttp }: NetworkOptions) {
    this.allowsEveryAddress = allowPrivate === true;
    this.#allowsHttp = allowHttp ?? this.allowsEveryAddress;
    this.#allowedRanges = typeof allowPrivate === "object" ? allowPrivate.map(parseCidr).filter((cidr) => !!cidr) : [];
  }

  /** Applies the checks that need no DNS lookup. */
  checkUrl(url: URL): void {
    const host = getHost(url);
    if (isIP(host)) this.checkAddresses(url, [host]);
    // If any private range is allowed, a local name may resolve into it, so only its addresses are checked.
    else if (!this.allowsEveryAddress && this.#allowedRanges.length === 0 && LOCAL_NAME_PATTERN.test(host)) {
      throw createUrlError(url, "blocked_hostname", `names a local host. ${HINT}`);
    }
    if (url.protocol !== "https:" && !(url.protocol === "http:" && this.#allowsHttp)) {
      throw createUrlError(
        url,
        "scheme",
        "is not HTTPS. Use https://, or set network.allowHttp (--allow-http on the command line)",
      );
    }
  }

  /** Throws if any of `addresses` is not allowed. */
  checkAddresses(url: URL, addresses: readonly string[]): void {
    if (this.allowsEveryAddress) return;
    for (const address of addresses) {
      const reason = classifyAddress(address, this.#allowedRanges);
      // The message omits `address`: tenants read it, and could use it to discover internal DNS records.
      if (reason) throw createUrlError(url, reason, `leads to ${ADDRESS_KINDS[reason]}. ${HINT}`, address);
    }
  }
}
