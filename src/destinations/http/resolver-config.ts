import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import { hostname } from "node:os";

/** The operating system's name resolution settings. */
export interface ResolverConfig {
  /** Addresses by lower-case name, from the hosts file. */
  hosts: ReadonlyMap<string, readonly string[]>;
  searchDomains: readonly string[];
  /** A name with fewer dots than this is tried under `searchDomains` first. */
  ndots: number;
  /** True if the system may also resolve names by other means, such as mDNS, LDAP or a VPN's scoped name servers. */
  hasOtherSources: boolean;
}

export interface ResolverSettings {
  /** The contents of these three files. A missing file is an empty string. */
  hostsFile: string;
  resolvConf: string;
  nsswitchConf: string;
  env: Readonly<Record<string, string | undefined>>;
  hostname: string;
  platform: NodeJS.Platform;
}

const HOSTS_PATH =
  process.platform === "win32" ? `${process.env.SystemRoot}\\System32\\drivers\\etc\\hosts` : "/etc/hosts";
const CACHE_TTL_MS = 5_000;
const MAX_NDOTS = 15;

function splitFields(line: string): string[] {
  return line.toLowerCase().match(/\S+/g) ?? [];
}

/** Returns the fields of each line, without comments. */
function parseLines(text: string): string[][] {
  return text.split("\n").map((line) => splitFields(line.replace(/[#;].*/s, "")));
}

function parseHosts(text: string): ResolverConfig["hosts"] {
  const hosts = new Map<string, string[]>();
  for (const [address = "", ...names] of parseLines(text)) {
    if (!isIP(address)) continue;
    for (const name of names) hosts.getOrInsert(name, []).push(address);
  }
  return hosts;
}

/** Follows resolv.conf(5): `LOCALDOMAIN`, or else the last `search` or `domain` line, or else the host's own domain. */
function parseSearchDomains({ resolvConf, env, hostname }: ResolverSettings): string[] {
  const line = parseLines(resolvConf).findLast(([keyword]) => keyword === "search" || keyword === "domain");
  const fromFile = line?.slice(1) ?? [hostname.toLowerCase().replace(/^[^.]*\.?/, "")];
  const domains = env.LOCALDOMAIN === undefined ? fromFile : splitFields(env.LOCALDOMAIN);
  return domains.map((domain) => domain.replace(/^\.|\.$/g, "")).filter(Boolean);
}

function parseNdots({ resolvConf, env }: ResolverSettings): number {
  const options = parseLines(resolvConf).filter(([keyword]) => keyword === "options");
  const option = [...options.flat(), ...splitFields(env.RES_OPTIONS ?? "")].findLast((field) =>
    /^ndots:\d+$/.test(field),
  );
  return Math.min(Number(option?.slice("ndots:".length) ?? 1), MAX_NDOTS);
}

function hasOtherSources({ nsswitchConf, platform }: ResolverSettings): boolean {
  const sources = /^\s*hosts\s*:([^#\n]*)/m.exec(nsswitchConf)?.[1]?.replace(/\[[^\]]*\]/g, " ") ?? "";
  return platform !== "linux" || splitFields(sources).some((source) => source !== "files" && source !== "dns");
}

export function parseResolverConfig(settings: ResolverSettings): ResolverConfig {
  return {
    hosts: parseHosts(settings.hostsFile),
    searchDomains: parseSearchDomains(settings),
    ndots: parseNdots(settings),
    hasOtherSources: hasOtherSources(settings),
  };
}

/** Returns an empty string if the file is missing. Other errors, such as EMFILE, must not look like empty settings. */
async function readOptionalFile(path: string): Promise<string> {
  try {
    return await readFile(path, "utf8");
  } catch (error) {
    if (/^(ENOENT|EACCES|EPERM|ERR_ACCESS_DENIED)$/.test((error as NodeJS.ErrnoException).code ?? "")) return "";
    throw error;
  }
}

async function loadResolverConfig(): Promise<ResolverConfig> {
  const [hostsFile, resolvConf, nsswitchConf] = await Promise.all([
    readOptionalFile(HOSTS_PATH),
    readOptionalFile("/etc/resolv.conf"),
    readOptionalFile("/etc/nsswitch.conf"),
  ]);
  const { env, platform } = process;
  return parseResolverConfig({ hostsFile, resolvConf, nsswitchConf, env, platform, hostname: hostname() });
}

let cached: { config: Promise<ResolverConfig>; readAt: number } | undefined;

export function readResolverConfig(): Promise<ResolverConfig> {
  if (!cached || performance.now() - cached.readAt > CACHE_TTL_MS) {
    cached = { config: loadResolverConfig(), readAt: performance.now() };
  }
  return cached.config;
}
