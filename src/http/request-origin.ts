import { HooklaneError } from "../api/errors.ts";

const LOOPBACK_HOST = /^(localhost|(::ffff:)?127\.[\d.]+|\[?::1\]?)$/;

/** Each proxy appends its own value, so the first one describes the client's request. */
function getFirstValue(headers: Headers, name: string): string | undefined {
  return headers.get(name)?.split(",")[0]?.trim() || undefined;
}

/**
 * Returns the origin that the client addressed. `request.url` is only the fallback: under `next start` it names the
 * listening address. The headers can be forged, so use the result only in the response to this same request.
 */
export function getRequestOrigin({ headers, url }: Request): string {
  const requestUrl = new URL(url);
  const protocol = getFirstValue(headers, "x-forwarded-proto") ?? requestUrl.protocol.slice(0, -1);
  const host = getFirstValue(headers, "x-forwarded-host") ?? headers.get("host") ?? requestUrl.host;
  const origin = /^https?$/i.test(protocol) ? URL.parse(`${protocol}://${host}`) : null;
  // In development, a container's port mapping also connects a remote address to `localhost`.
  const clientAddress = process.env.NODE_ENV === "production" && getFirstValue(headers, "x-forwarded-for");
  const isRemoteClient = clientAddress && !LOOPBACK_HOST.test(clientAddress);
  if (origin && !(isRemoteClient && LOOPBACK_HOST.test(origin.hostname))) return origin.origin;
  throw new HooklaneError(
    "INVALID_OPTION",
    "The portal link's origin cannot be derived from Host and X-Forwarded-Host. " +
      "Set the handler option publicUrl (--public-url on the command line).",
  );
}
