import { DestinationError } from "../../api/destinations.ts";

/** Parses the URL in `field`, whose scheme must be one of `protocols`. No error quotes it: it may have a password. */
export function parseUrlField(field: string, text: string, protocols: readonly string[], example: string): URL {
  const url = URL.parse(text);
  if (!url || !protocols.includes(url.protocol) || !url.hostname) {
    const hint = text.includes("@") ? ", with any / ? or # in its password percent-encoded" : "";
    throw new DestinationError(`must be a URL such as ${example}${hint}`, { field });
  }
  if (url.port === "0") throw new DestinationError("has port 0. Use a port from 1 to 65535", { field });
  return url;
}
