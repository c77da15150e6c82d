import { isIPv6 } from "node:net";
import type { DestinationServer } from "../../api/destinations.ts";
import { UrlValidationError } from "../../api/errors.ts";

/** Returns the HTTP origin that represents `server` to the address guard and the dialer. */
export function toServerUrl({ host, port, usesTls }: DestinationServer): string {
  return `${usesTls ? "https" : "http"}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Rewrites the address guard's error for `toServerUrl(server)` in terms of the destination's own `url`. */
export function toDestinationUrlError(error: UrlValidationError, url: string, path?: string): UrlValidationError {
  const { reason, resolvedIp } = error;
  const message =
    reason === "scheme"
      ? "The URL does not use TLS. Use the protocol's TLS scheme, or set network.allowHttp (--allow-http on the command line)."
      : error.message;
  return new UrlValidationError(message, { reason, url, resolvedIp, path });
}
