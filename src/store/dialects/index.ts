import type { DialectName } from "../bridges/bridge.ts";
import type { Dialect } from "../sql/dialect.ts";
import { MYSQL } from "./mysql/dialect.ts";
import { POSTGRES } from "./postgres/dialect.ts";
import { SQLITE } from "./sqlite/dialect.ts";

export const DIALECTS: Readonly<Record<DialectName, Dialect>> = { postgres: POSTGRES, sqlite: SQLITE, mysql: MYSQL };
