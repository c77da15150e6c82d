/** Hooklane's procedure raises it when `tx` is a connection that has no open transaction. */
export const NO_TRANSACTION_ERRNO = 45_501;

/** MySQL reports most errors under a few general SQLSTATEs. These are the specific ones that Hooklane classifies by. */
const ERRNOS_BY_SQLSTATE: Readonly<Record<string, readonly number[]>> = {
  "08006": [1053, 1152, 1158, 1159, 1160, 1161, 1927, 4031],
  "22000": [1048, 1264, 1265, 1300, 1366, 1406, 3140, 3141, 3155, 3156, 3157, 3669, 3819],
  "23505": [1062],
  "25006": [1290, 1792, 1836],
  "25P01": [NO_TRANSACTION_ERRNO],
  // For an unknown user, MySQL 8.4 may report a random authentication plugin as not loaded (1524).
  "28P01": [1045, 1130, 1524, 1698],
  "3D000": [1046, 1049],
  "40P01": [1213],
  "42501": [1044, 1142, 1143, 1227, 1370],
  "42703": [1054],
  "42883": [1305],
  "42P01": [1146],
  "53000": [1021, 1030, 1037, 1038, 1041, 1114],
  "53300": [1040, 1203, 1226],
  "54000": [1118, 1153, 1301],
  "55P03": [1205, 3572],
};

export function toSqlState(errno: number): string | undefined {
  return Object.keys(ERRNOS_BY_SQLSTATE).find((state) => ERRNOS_BY_SQLSTATE[state]?.includes(errno));
}

interface Mysql2Error {
  errno?: unknown;
  sqlState?: unknown;
  cause?: Mysql2Error;
}

/** Reads a server error of mysql2, also as the `cause` of an ORM's error. */
export function getMysqlSqlState(error: unknown): string | undefined {
  const outer: Mysql2Error = Object(error);
  const { errno, sqlState } = outer.sqlState === undefined && outer.cause ? outer.cause : outer;
  if (typeof errno !== "number" || typeof sqlState !== "string") return undefined;
  return toSqlState(errno) ?? (/^2[23]/.test(sqlState) ? sqlState : undefined);
}
