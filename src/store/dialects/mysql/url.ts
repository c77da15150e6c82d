import { readFileSync } from "node:fs";
import type { ConnectionOptions, SslOptions } from "mysql2";
import { HooklaneError } from "../../../api/errors.ts";

/** By `ssl-mode` in lower case, with PostgreSQL's names for the same modes. */
const TLS_MODES: Readonly<Record<string, "off" | "prefer" | "encrypt" | "verify-ca" | "verify-identity">> = {
  disabled: "off",
  disable: "off",
  preferred: "prefer",
  required: "encrypt",
  "no-verify": "encrypt",
  "accept-invalid-certs": "encrypt",
  "verify-ca": "verify-ca",
  "verify-identity": "verify-identity",
  "verify-full": "verify-identity",
  require: "verify-identity",
  strict: "verify-identity",
  true: "verify-identity",
  false: "off",
};

/** Each setting under the names that the `mysql` client, Prisma and mysql2 give it. */
const PARAMETER_NAMES = {
  mode: ["ssl-mode", "sslmode", "sslaccept", "ssl"],
  ca: ["ssl-ca", "sslrootcert", "sslcert"],
  cert: ["ssl-cert"],
  key: ["ssl-key"],
  socket: ["socket", "socketpath"],
} as const;

export interface MysqlUrl {
  /** Host, port and database, without credentials. */
  label: string;
  /** Whether a server that has no TLS is used without it. */
  allowsPlaintext: boolean;
  /** Reads the certificate files, which may be mounted after the URL is parsed. */
  getOptions(): ConnectionOptions;
}

function createUrlError(message: string): HooklaneError {
  return new HooklaneError("INVALID_OPTION", `The MySQL URL ${message}`);
}

function decodePart(text: string): string {
  // A password is often pasted with a bare percent sign.
  return text.replace(/(%[0-9a-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString());
}

/** Other parameters, such as the pool settings of an ORM, are ignored. An unknown TLS parameter is not. */
export function parseMysqlUrl(text: string): MysqlUrl {
  const url = URL.parse(text.trim());
  if (!url || !/^(mysql2?|mariadb):$/.test(url.protocol) || url.hash !== "") {
    throw createUrlError(
      "must look like mysql://user:password@host:3306/database. In a password, write # as %23, / as %2F and ? as %3F.",
    );
  }
  const database = decodePart(url.pathname.slice(1));
  if (database === "")
    throw createUrlError("has no database. Add its name after the host, as in mysql://user@host/app.");
  const parameters = new Map([...url.searchParams].map(([name, value]) => [name.toLowerCase(), value]));
  const knownNames: readonly string[] = Object.values(PARAMETER_NAMES).flat();
  const unknownName = parameters.keys().find((name) => /^(ssl|tls)/.test(name) && !knownNames.includes(name));
  if (unknownName)
    throw createUrlError(`has the unknown parameter ${unknownName}. Use ssl-mode, ssl-ca, ssl-cert and ssl-key.`);
  const getSetting = (name: keyof typeof PARAMETER_NAMES): string | undefined =>
    PARAMETER_NAMES[name].map((alias) => parameters.get(alias)).find(Boolean);

  const host = url.hostname.replace(/^\[|\]$/g, "") || "localhost";
  const isLocal = getSetting("socket") !== undefined || /^(localhost|127(\.\d+){3}|::1)$/.test(host);
  // As in the `mysql` client. Without TLS, the default authentication needs the server's key, which only a local
  // connection can fetch safely.
  const defaultMode = isLocal ? "disabled" : "preferred";
  const modeName = getSetting("mode") ?? (getSetting("ca") || getSetting("cert") ? "verify-identity" : defaultMode);
  const mode = TLS_MODES[modeName.toLowerCase().replaceAll("_", "-")];
  if (typeof mode !== "string")
    throw createUrlError(
      "has an unknown ssl-mode; expected DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY.",
    );

  function getTlsOptions(): SslOptions {
    const files = (["ca", "cert", "key"] as const).flatMap((name) => {
      const path = getSetting(name);
      return path ? [[name, readFileSync(path, "utf8")]] : [];
    });
    return {
      ...Object.fromEntries(files),
      rejectUnauthorized: mode !== "encrypt" && mode !== "prefer",
      verifyIdentity: mode === "verify-identity",
    };
  }

  const port = Number(url.port || 3306);
  return {
    label: `${url.hostname}:${port}/${database}`,
    allowsPlaintext: mode === "prefer",
    getOptions: () => ({
      host,
      port,
      socketPath: getSetting("socket"),
      user: decodePart(url.username),
      password: decodePart(url.password),
      database,
      allowPublicKeyRetrieval: isLocal || parameters.get("allowpublickeyretrieval") === "true",
      ssl: mode === "off" ? undefined : getTlsOptions(),
    }),
  };
}
