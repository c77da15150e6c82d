/** One cause of `DATABASE_UNAVAILABLE`. It matches an error by `code`, or by `message` where the driver sets no code. */
interface Cause {
  code?: RegExp;
  message?: RegExp;
  /** Default "Cannot connect to the database". */
  summary?: string;
  /** Replaces the driver's message. */
  reason?: string;
  hint: string;
}

const CREDENTIALS_HINT = "Check the user and the password in its URL.";

const CONNECTION_LOST: Cause = {
  code: /^(57P0[125]|25P0[34]|0800[0367]|ECONNRESET|ECONNABORTED|EPIPE|CONNECTION_CLOSED|P1017|PROTOCOL_CONNECTION_LOST)$/,
  message:
    /^(Connection terminated( unexpectedly)?$|Client has encountered a connection error|read ETIMEDOUT|server conn crashed|Can't add new command when connection is in closed state)/,
  summary: "The connection to the database was lost",
  hint: "A write may have committed. Retry, with an idempotencyKey when publishing.",
};

/** Matches better-sqlite3's `TypeError` for a handle with an unfinished `iterate()`. */
export const SQLITE_HANDLE_BUSY_MESSAGE = /^This (database connection|statement) is busy executing a query/;

/** The first match applies. */
const CAUSES: readonly Cause[] = [
  {
    message: /SASL: .*client password must be/,
    reason: "it requires a password, and none was provided",
    hint: CREDENTIALS_HINT,
  },
  { code: /^28P01$/, hint: CREDENTIALS_HINT },
  {
    code: /^PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED$/,
    reason: "its authentication needs TLS or the server's public key",
    hint: "Use TLS, or add allowPublicKeyRetrieval=true to the URL on a trusted network.",
  },
  { code: /^3D000$/, hint: "Check the name at the end of its URL, or create that database." },
  {
    code: /^ERR_INVALID_URL$/,
    reason: "its URL is malformed",
    hint: "In a password, write # as %23, / as %2F and ? as %3F.",
  },
  {
    message: /server does not support SSL connections|Server does not support secure connection/,
    hint: "The sslmode in its URL (or PGSSLMODE) turns on TLS, with no fallback to plaintext. Enable TLS on the server, or set sslmode=disable on a trusted network.",
  },
  {
    code: /^ERR_TLS_CERT_ALTNAME_INVALID$/,
    message: /does not match certificate's altnames/,
    hint: "Use a host name that its TLS certificate lists, or set sslmode=verify-ca with sslrootcert in its URL.",
  },
  {
    code: /^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/,
    hint: "Renew the server's TLS certificate, or correct this machine's clock.",
  },
  {
    code: /^(UNABLE_TO_(GET_ISSUER|VERIFY)|(DEPTH_ZERO_)?SELF_SIGNED_CERT|CERT_|INVALID_(CA|PURPOSE))/,
    message: /self.signed certificate|unable to verify the first certificate|unable to get local issuer/,
    hint: "Its TLS certificate is not trusted. Download the provider's CA certificate and add sslrootcert=/path/to/ca.pem to the URL. sslmode=no-verify encrypts without verification.",
  },
  {
    code: /^(ERR_(SSL|TLS|OSSL)_|EPROTO$)/,
    message: /error establishing an SSL connection|requires a valid client certificate|before secure TLS connection/,
    hint: "TLS negotiation failed. Check sslmode, sslrootcert, sslcert and sslkey in its URL.",
  },
  {
    message: /no encryption$|SSL (connection is )?required|connection is insecure|insecure transport are prohibited/,
    hint: "The server may require TLS: add sslmode=verify-full to its URL. Otherwise check pg_hba.conf.",
  },
  { code: /^28000$/, hint: "Check that the user in its URL exists, and that pg_hba.conf allows it from this host." },
  CONNECTION_LOST,
  {
    code: /^(53300|P2037)$/,
    hint: "Lower poolSize or the number of processes, raise max_connections, or use a connection pooler.",
  },
  {
    code: /^P2024$/,
    message: /^(timeout exceeded when trying to connect|Knex: Timeout acquiring a connection)/,
    hint: "No pooled connection became available. Check that the database responds, or raise the pool size.",
  },
  {
    code: /^(25006|SQLITE_READONLY)/,
    summary: "The database is read-only",
    hint: "Use the primary or a writable file, and a read-write transaction. During a failover, retry.",
  },
  {
    code: /^(53|58|SQLITE_(FULL|IOERR|NOMEM))/,
    // Transaction id wraparound protection shares SQLSTATE 54000 with oversized values.
    message: /^database is not accepting commands/,
    summary: "The database has a storage or resource failure",
    hint: "Check its disk space, its memory and its log.",
  },
  {
    code: /^42501$/,
    summary: "The database role lacks a privilege",
    hint: 'Run the statements under "Grants" in docs/upgrading.md for this role.',
  },
  {
    code: /^SQLITE_(CANTOPEN|NOTADB|CORRUPT|PERM)/,
    summary: "Cannot read the SQLite database",
    hint: "Check that the path is an intact SQLite file in a writable directory.",
  },
  {
    message: SQLITE_HANDLE_BUSY_MESSAGE,
    summary: "The SQLite handle is busy",
    hint: "Finish the open iterate() first, or read the rows with all().",
  },
  {
    code: /^CONNECTION_(ENDED|DESTROYED)$/,
    message:
      /^((The database connection|database) is not open|Cannot use a pool after calling end|Pool is closed|pool is closed|ConnectionManager.getConnection was called after|Client was closed|driver has already been destroyed|Driver not Connected|Unable to acquire a connection)/,
    summary: "The database client is closed",
    hint: "Close Hooklane before the client that it uses.",
  },
  {
    code: /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)(UNREACH|DOWN)|EADDRNOTAVAIL|CONNECT_TIMEOUT|08...|57P0[34]|P100[128])$/,
    message: /^(Connection terminated due to connection timeout|timeout expired|Query read timeout|connect E[A-Z]+ )/,
    hint: "Check its URL and that it is running.",
  },
];

function matchesCause(cause: Cause, code: string, message: string): boolean {
  return Boolean(cause.code?.test(code) || cause.message?.test(message));
}

export function isConnectionLost(code: string, message: string): boolean {
  return matchesCause(CONNECTION_LOST, code, message);
}

/** Returns the message for `DATABASE_UNAVAILABLE`, or `undefined` if the driver's error has another cause. */
export function describeUnavailability(code: string, message: string): string | undefined {
  const cause = CAUSES.find((candidate) => matchesCause(candidate, code, message));
  if (!cause) return undefined;
  const { summary = "Cannot connect to the database", reason = message.trim(), hint } = cause;
  return `${summary} (${reason}). ${hint}`;
}
