import type { Bridge, DialectName, HostRow } from "./bridge.ts";
import { createTransactionEndedError } from "./driver-errors.ts";
import { toSqlState } from "./mysql-errors.ts";

export interface PrismaHandle {
  readonly _activeProvider?: string;
  readonly $connect?: unknown;
  $queryRawUnsafe(text: string, ...params: unknown[]): PromiseLike<HostRow[]>;
}

interface PrismaError {
  code?: string;
  /** A driver adapter reports in `driverAdapterError`, and the native engine of version 6 in `code`. */
  meta?: { code?: string; driverAdapterError?: { cause?: { kind?: string; originalCode?: string } } };
}

/** Prisma replaces socket and TLS errors with a `kind`. These are the equivalent SQLSTATEs and Node codes. */
const CODES_BY_ERROR_KIND: Readonly<Record<string, string>> = {
  DatabaseNotReachable: "08001",
  ConnectionClosed: "08006",
  SocketTimeout: "ETIMEDOUT",
  TlsConnectionError: "EPROTO",
};

/** The socket and pool errors of the driver behind `@prisma/adapter-mariadb`. */
const MARIADB_DRIVER_CODES: Readonly<Record<string, string>> = {
  45009: "08006",
  45012: "08001",
  45013: "08006",
  45028: "P2024",
};

export function translatePrismaError(error: unknown): unknown {
  return (error as PrismaError).code === "P2028" ? createTransactionEndedError("Prisma", error) : error;
}

export function getPrismaSqlState(error: unknown): string | undefined {
  const meta = (error as PrismaError | undefined)?.meta;
  const cause = meta?.driverAdapterError?.cause;
  const code = cause?.originalCode ?? CODES_BY_ERROR_KIND[cause?.kind ?? ""] ?? meta?.code;
  // On MySQL it is the server's error number, or one of the driver's own.
  return toSqlState(Number(code)) ?? MARIADB_DRIVER_CODES[code ?? ""] ?? code;
}

export function createPrismaBridge(dialect: DialectName, provider: string): Bridge<PrismaHandle> {
  return {
    name: "Prisma",
    dialect,
    recognises: ({ $queryRawUnsafe, _activeProvider = provider }: Partial<PrismaHandle>) =>
      typeof $queryRawUnsafe === "function" && _activeProvider === provider,
    inTransaction: (handle) => handle.$connect === undefined,
    async run(handle, { text, params }) {
      try {
        return await handle.$queryRawUnsafe(text, ...params);
      } catch (error) {
        throw translatePrismaError(error);
      }
    },
    sqlState: getPrismaSqlState,
  };
}

export const prismaPostgresBridge = createPrismaBridge("postgres", "postgresql");

export const prismaSqliteBridge = createPrismaBridge("sqlite", "sqlite");
