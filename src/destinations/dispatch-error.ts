import { isIPv4 } from "node:net";

const MESSAGES_BY_CODE: Readonly<Record<string, string>> = {
  ECONNREFUSED: "The connection was refused",
  ECONNRESET: "The connection was reset",
  EPIPE: "The connection was closed while the request was being sent",
  ETIMEDOUT: "The connection timed out",
  EHOSTUNREACH: "The host is unreachable",
  ENETUNREACH: "The host's network is unreachable",
  UND_ERR_SOCKET: "The connection was closed without a valid response",
  UND_ERR_HEADERS_OVERFLOW: "The response's headers are too large",
  UND_ERR_INVALID_ARG: "The request has an invalid header",
  CERT_HAS_EXPIRED: "The TLS certificate has expired",
  ERR_TLS_CERT_ALTNAME_INVALID: "The TLS certificate is for another host",
  DEPTH_ZERO_SELF_SIGNED_CERT: "The TLS certificate is self-signed",
  SELF_SIGNED_CERT_IN_CHAIN: "The TLS certificate's issuer is not trusted",
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: "The TLS certificate's issuer is not trusted",
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: "The TLS certificate's issuer is not trusted, or its chain is incomplete",
  ERR_SSL_WRONG_VERSION_NUMBER: "The port does not use TLS",
  ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED: "The receiver requires a client certificate",
};

const OUT_OF_RESOURCES_CODES = new Set(["EMFILE", "ENFILE", "ENOBUFS", "ENOMEM"]);

/** Only the code of a library's error is reported: its message can contain an internal address or a credential. */
export function getErrorCode(error: unknown): string {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" && /^[A-Z][A-Z0-9_/]{1,63}$/.test(code) ? code : "";
}

function isOutOfResources(error: unknown): boolean {
  const code = getErrorCode(error);
  // For IPv4 this code means that the ephemeral ports are exhausted; for IPv6, usually that the host has no address.
  return (
    OUT_OF_RESOURCES_CODES.has(code) || (code === "EADDRNOTAVAIL" && isIPv4((error as { address: string }).address))
  );
}

function getFallbackMessage(error: unknown): string {
  if (isOutOfResources(error)) return "The sender ran out of sockets";
  if (error instanceof Error && error.name === "HTTPParserError") return "The response is not valid HTTP";
  return /SSL|TLS|CERT/.test(getErrorCode(error)) ? "The TLS handshake failed" : "The request failed";
}

/** The reason why a request received no response. Its message is safe to show to the endpoint's owner. */
export class DispatchError extends Error {
  /** True if the cause is on the sender's side, so that the attempt does not count against the endpoint. */
  readonly isLocal: boolean;

  constructor(message: string, isLocal = false) {
    super(message);
    this.isLocal = isLocal;
  }

  static withCode(message: string, cause: unknown, isLocal = isOutOfResources(cause)): DispatchError {
    const code = getErrorCode(cause);
    return new DispatchError(code && !code.startsWith("UND_") ? `${message} (${code})` : message, isLocal);
  }

  static from(error: unknown): DispatchError {
    if (error instanceof DispatchError) return error;
    return DispatchError.withCode(MESSAGES_BY_CODE[getErrorCode(error)] ?? getFallbackMessage(error), error);
  }
}
