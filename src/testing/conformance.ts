import { ASYNCHRONOUS_CHECKS, ROLLBACK_RACE_CHECK } from "./conformance/async-checks.ts";
import type { HostUnderTest } from "./conformance/driver.ts";
import { type Check, withFixture } from "./conformance/fixture.ts";
import { MYSQL_CHECKS } from "./conformance/mysql-checks.ts";
import { POSTGRES_CHECKS } from "./conformance/postgres-checks.ts";
import { SERVER_CHECKS } from "./conformance/server-checks.ts";
import { COMMON_CHECKS, ENDED_TRANSACTION_CHECK, SYNCHRONOUS_CHECKS } from "./conformance/transaction-checks.ts";

export type { HostUnderTest, OpenHost } from "./conformance/driver.ts";

export interface ConformanceCheck {
  readonly name: string;
  /** Rejects when the driver does not conform. */
  run(): Promise<void>;
}

/** Returns the checks that a database library and its bridge must pass. Register each as a test in your runner. */
export function conformanceChecks(driver: HostUnderTest): ConformanceCheck[] {
  const checks: Check[] = [
    ...COMMON_CHECKS,
    ...(driver.synchronous ? SYNCHRONOUS_CHECKS : ASYNCHRONOUS_CHECKS),
    ...(driver.detectsEnd === false ? [] : [ENDED_TRANSACTION_CHECK]),
    ...(driver.detectsEnd === false || driver.synchronous ? [] : [ROLLBACK_RACE_CHECK]),
    ...(driver.dialect === "postgres" ? POSTGRES_CHECKS : []),
    ...(driver.dialect === "mysql" ? MYSQL_CHECKS : []),
    ...(driver.dialect === "sqlite" ? [] : SERVER_CHECKS),
  ];
  return checks.map(({ name, connections = 1, run }) => ({ name, run: () => withFixture(driver, connections, run) }));
}
