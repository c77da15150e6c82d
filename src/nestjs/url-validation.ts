import { isIPv6 } from "node:net";
import { type UrlRefusal, UrlValidationError } from "../api/errors.ts";
import type { NetworkOptions } from "../api/options.ts";
import { resolveAllowedAddresses } from "../destinations/http/address-guard.ts";
import { networkOptions } from "../destinations/http/network-options.ts";
import { parseOrThrow } from "../validation/parse.ts";

export class WebhookUrlValidationError extends UrlValidationError {
  override name = "WebhookUrlValidationError";

  constructor(message: string, reason: UrlRefusal, url = "", resolvedIp?: string) {
    super(message, { reason, url, resolvedIp });
  }
}

/** Converts a `UrlValidationError`, replacing the engine's option names in its message with the module's. */
export function rethrowAsWebhookUrlError(error: unknown, url?: string): never {
  if (!(error instanceof UrlValidationError)) throw error;
  const message = error.message
    .replace(/network\.allowPrivate[^.]*/, "the module's option allowPrivateUrls")
    .replace(/network\.allowHttp[^.]*/, "the module's option engine.network.allowHttp");
  throw new WebhookUrlValidationError(message, error.reason, url ?? error.url, error.resolvedIp);
}

/** As in `@nestarc/webhook`, the standalone validators accept plain HTTP by default. */
function parseNetworkOptions(network: NetworkOptions): NetworkOptions {
  return parseOrThrow(networkOptions, { allowHttp: true, ...network }, "INVALID_OPTION", "network options");
}

/** Rejects with `WebhookUrlValidationError` unless `url` is HTTP or HTTPS and resolves to public addresses only. */
export async function validateWebhookUrl(url: string, network: NetworkOptions = {}): Promise<void> {
  await resolveAllowedAddresses(String(url), parseNetworkOptions(network)).catch(rethrowAsWebhookUrlError);
}

/** Returns the addresses of `hostname`, or rejects like `validateWebhookUrl`. `url` is only copied to the error. */
export async function resolveAndValidateHost(
  hostname: string,
  url?: string,
  network: NetworkOptions = {},
): Promise<string[]> {
  // Otherwise the URL parser would interpret part of `hostname` as a login, port or path, and validate only the rest.
  if (typeof hostname !== "string" || (/[/\\?#@:]/.test(hostname) && !isIPv6(hostname.replace(/^\[(.*)\]$/, "$1")))) {
    throw new WebhookUrlValidationError("hostname must be a host name or an IP address, not a URL.", "parse", url);
  }
  const hostUrl = `https://${isIPv6(hostname) ? `[${hostname}]` : hostname}/`;
  const addresses = await resolveAllowedAddresses(hostUrl, parseNetworkOptions(network)).catch((error) =>
    rethrowAsWebhookUrlError(error, url),
  );
  return [...addresses];
}
