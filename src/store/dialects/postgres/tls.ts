import { readFileSync } from "node:fs";
import { type ConnectionOptions, getCACertificates } from "node:tls";
import { getErrorMessage, HooklaneError } from "../../../api/errors.ts";
import type { PostgresUrl } from "./url.ts";

type Settings = PostgresUrl["settings"];

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full", "no-verify"];

/** pg's own `ssl` parameter, as an `sslmode`. */
const SSL_PARAMETER_MODES: Readonly<Record<string, string>> = {
  true: "verify-full",
  1: "verify-full",
  false: "disable",
  0: "disable",
};

function createSettingError(reason: string, hint: string): HooklaneError {
  return new HooklaneError("DATABASE_UNAVAILABLE", `Cannot connect to the database (${reason}). ${hint}`);
}

function readPemFile(setting: string, path: string): string {
  let content: string;
  try {
    content = readFileSync(path, "utf8");
  } catch (error) {
    // Report only the error code, because `path` may be a pasted private key.
    const reason = (error as NodeJS.ErrnoException).code ?? getErrorMessage(error);
    throw createSettingError(
      `the file in ${setting} cannot be read: ${reason}`,
      `Set ${setting} to a PEM file's path.`,
    );
  }
  if (content.includes("-----BEGIN ")) return content;
  throw createSettingError(`${JSON.stringify(path)} is not in PEM format`, `Set ${setting} to a PEM file's path.`);
}

function resolveSslMode({ sslmode, ssl, sslrootcert, sslcert, sslkey, sslnegotiation }: Settings): string {
  const impliesTls = sslrootcert || sslcert || sslkey || sslnegotiation === "direct";
  const mode =
    sslmode ??
    (impliesTls ? "verify-full" : undefined) ??
    (ssl ? (SSL_PARAMETER_MODES[ssl] ?? ssl) : process.env.PGSSLMODE?.trim() || "disable");
  if (SSL_MODES.includes(mode.toLowerCase())) return mode.toLowerCase();
  throw createSettingError(`sslmode is ${JSON.stringify(mode)}`, `Expected one of ${SSL_MODES.join(", ")}.`);
}

/**
 * Returns pg's `ssl` option. Unlike in libpq, `allow`, `prefer` and `require` verify the certificate and the host name,
 * unless the URL has `uselibpqcompat=true`.
 */
export function resolveTlsOptions(settings: Settings): ConnectionOptions | false {
  const mode = resolveSslMode(settings);
  if (mode === "disable") return false;
  const { sslrootcert = process.env.PGSSLROOTCERT?.trim(), sslcert, sslkey, sslpassword } = settings;
  const options: ConnectionOptions = {};
  if (sslcert) options.cert = readPemFile("sslcert", sslcert);
  if (sslkey) options.key = readPemFile("sslkey", sslkey);
  if (sslpassword) options.passphrase = sslpassword;
  if (sslrootcert === "system") options.ca = [...getCACertificates("default"), ...getCACertificates("system")];
  else if (sslrootcert) options.ca = readPemFile("sslrootcert", sslrootcert);

  const hasPrivateCa = Boolean(sslrootcert) && sslrootcert !== "system";
  const libpqMode = settings.uselibpqcompat === "true" ? mode : undefined;
  if (mode === "no-verify" || libpqMode === "prefer" || (libpqMode === "require" && !sslrootcert)) {
    options.rejectUnauthorized = false;
  } else if (hasPrivateCa && (mode === "verify-ca" || libpqMode === "require")) {
    // Skip the host name check only with a private CA: anyone can obtain a certificate for some host name from a public
    // one.
    options.checkServerIdentity = () => undefined;
  }
  return options;
}
