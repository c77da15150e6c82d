import ipaddr from "ipaddr.js";
import type { UrlRefusal } from "../../api/errors.ts";

type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type Cidr = [Address, number];
export type AddressRejectionReason = Extract<UrlRefusal, "loopback" | "private" | "link_local" | "invalid_target">;

/** Keyed by the range names of ipaddr.js. Every other range except `unicast` is `invalid_target`. */
const REJECTION_REASONS: Readonly<Record<string, AddressRejectionReason>> = {
  loopback: "loopback",
  private: "private",
  carrierGradeNat: "private",
  uniqueLocal: "private",
  deprecatedSiteLocal: "private",
  linkLocal: "link_local",
};

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
/** Azure's host agent, which has a public address but is reachable only from inside a virtual machine. */
const AZURE_HOST = ipaddr.parseCIDR("168.63.129.16/32");
/** IPv4-mapped and NAT64 addresses are routed to the IPv4 address in their last four bytes. */
const TRANSLATED_RANGES = ["::ffff:0:0/96", "64:ff9b::/96"].map(ipaddr.parseCIDR);
const SIX_TO_FOUR = ipaddr.parseCIDR("2002::/16");
const IPV4_COMPATIBLE = ipaddr.parseCIDR("::/96");

function isInCidr(address: Address, [network, bits]: Cidr): boolean {
  return address.kind() === network.kind() && address.match(network, bits);
}

function extractIpv4(address: Address, offset: number): Address {
  return ipaddr.fromByteArray(address.toByteArray().slice(offset, offset + 4));
}

function getRejectionReason(address: Address): AddressRejectionReason | null {
  const range = address.range();
  const reason = REJECTION_REASONS[range];
  if (reason) return reason;
  // These two tunneling formats are obsolete and always rejected. The embedded address only selects the reason.
  if (isInCidr(address, SIX_TO_FOUR)) return getRejectionReason(extractIpv4(address, 2)) ?? "invalid_target";
  if (isInCidr(address, IPV4_COMPATIBLE)) return getRejectionReason(extractIpv4(address, 12)) ?? "invalid_target";
  const isGlobal = address.kind() === "ipv4" ? !isInCidr(address, AZURE_HOST) : isInCidr(address, GLOBAL_IPV6);
  return range === "unicast" && isGlobal ? null : "invalid_target";
}

/** Returns the reason to reject the address, or `null` if it is global unicast or within `allowed`. */
export function classifyAddress(text: string, allowed: readonly Cidr[] = []): AddressRejectionReason | null {
  if (!ipaddr.isValid(text)) return "invalid_target";
  // ipaddr.js parses `::1.2.3.4` as IPv4-mapped, but the operating system treats it as IPv4-compatible.
  const parsed = ipaddr.parse(text.replace(/^::(?=\w+\.)/, "0::"));
  const effective = TRANSLATED_RANGES.some((cidr) => isInCidr(parsed, cidr)) ? extractIpv4(parsed, 12) : parsed;
  return allowed.some((cidr) => isInCidr(effective, cidr)) ? null : getRejectionReason(effective);
}

/** An address without a prefix length matches only itself. Short and octal forms are rejected: `10/8` would mean `0.0.0.10/8`. */
export function parseCidr(text: string): Cidr | undefined {
  const [, host = "", bits] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text.trim()) ?? [];
  if (!ipaddr.IPv4.isValidFourPartDecimal(host) && !ipaddr.IPv6.isValid(host)) return undefined;
  const address = ipaddr.parse(host);
  const width = address.toByteArray().length * 8;
  const length = Number(bits ?? width);
  return length <= width ? [address, length] : undefined;
}
