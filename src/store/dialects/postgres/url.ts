import { HooklaneError } from "../../../api/errors.ts";

/** A connection URL in libpq's syntax, which allows several hosts, split into parts that pg can parse. */
export interface PostgresUrl {
  /** One entry for each host, in order. `connectionString` omits the parameters in `settings`. */
  hosts: { label: string; connectionString: string }[];
  /** The parameters that Hooklane interprets instead of pg. Empty values are omitted. */
  settings: Partial<Record<SettingName, string>>;
}

const SETTING_NAMES = [
  "ssl",
  "sslmode",
  "sslrootcert",
  "sslcert",
  "sslkey",
  "sslpassword",
  "sslnegotiation",
  "uselibpqcompat",
  "channel_binding",
  "connect_timeout",
] as const;

type SettingName = (typeof SETTING_NAMES)[number];

const URL_PARTS =
  /^(?<prefix>postgres(?:ql)?:\/\/(?:[^/?#]*@)?)(?<hosts>[^/?#]*)(?<path>[^?#]*)(?:\?(?<query>[^#]*))?(?<fragment>.*)$/is;
const HOST_AND_PORT = /^(\[[^\]]+\]|[^:]*)(:\d{0,5})?$/;

export function validatePostgresUrl(url: string): string {
  if (/^(postgres(ql)?:\/\/|socket:|\/)/i.test(url)) return url;
  throw new HooklaneError("INVALID_OPTION", "The database URL must look like postgres://user:password@host:5432/name.");
}

export function parsePostgresUrl(url: string): PostgresUrl {
  const parts = URL_PARTS.exec(url)?.groups;
  if (!parts) return { hosts: [{ label: "the Unix socket", connectionString: url }], settings: {} };
  const { prefix = "", hosts = "", path = "", query = "", fragment = "" } = parts;
  const authorities = hosts.split(",");
  // An unescaped delimiter in a password moves part of it into the host, which must be neither resolved nor printed.
  if (`${path}${fragment}`.includes("@") || !authorities.every((authority) => HOST_AND_PORT.test(authority))) {
    throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL" });
  }

  const parameters = new URLSearchParams(query);
  const settings: PostgresUrl["settings"] = {};
  for (const name of SETTING_NAMES) {
    const value = parameters.getAll(name).at(-1)?.trim();
    if (value) settings[name] = value;
  }
  const queryHosts = parameters.get("host")?.split(",") ?? [];
  const queryPorts = parameters.get("port")?.split(",") ?? [];
  // The remaining parameters keep their spelling, because pg re-encodes a URL that contains spaces or a stray "%".
  const consumedNames: readonly string[] = [...SETTING_NAMES, ...(queryHosts.length > 1 ? ["host", "port"] : [])];
  const remaining = query.split("&").filter((pair) => pair && !consumedNames.includes(pair.split("=")[0] as string));
  const formatUrl = (authority: string, ...extra: string[]): string =>
    `${prefix}${authority}${path}?${[...remaining, ...extra].join("&")}`;

  if (queryHosts.length <= 1) {
    return { hosts: authorities.map((label) => ({ label, connectionString: formatUrl(label) })), settings };
  }
  return {
    hosts: queryHosts.map((host, index) => {
      const port = queryPorts[queryPorts.length > 1 ? index : 0] ?? "";
      const hostParameters = new URLSearchParams({ host, port }).toString();
      return { label: port ? `${host}:${port}` : host, connectionString: formatUrl(hosts, hostParameters) };
    }),
    settings,
  };
}
