import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import { getErrorCode } from "../../store/database-errors.ts";
import { createStatement } from "../../store/dialects/mysql/statement.ts";
import type { Check } from "./fixture.ts";
import { collectErrors } from "./server-checks.ts";

/** The engine uses these to report a missing schema, to find a duplicate or to bisect a batch. */
const STATEMENTS_BY_SQLSTATE = {
  "42P01": "select 1 from hooklane_missing",
  "42883": "call hooklane_missing()",
  "23505": "insert into hooklane_history_lock values (1, 0)",
  "22000": "update hooklane_history_lock set only_row = 2",
};

export const MYSQL_CHECKS: readonly Check[] = [
  {
    name: "error numbers can be read",
    async run({ host }) {
      for (const [state, text] of Object.entries(STATEMENTS_BY_SQLSTATE)) {
        for (const error of await collectErrors(host, createStatement(text, [], false)))
          assert.equal(getErrorCode(error, host.store), state);
      }
    },
  },
  {
    name: "errors do not contain a statement's values",
    async run({ host }) {
      const value = randomUUID();
      for (const error of await collectErrors(host, createStatement("select ? as c0 from hooklane_missing", [value]))) {
        const printed = inspect(error, { depth: 5 });
        assert.match(printed, /hooklane_missing/);
        assert.ok(!printed.includes(value), printed);
      }
    },
  },
];
