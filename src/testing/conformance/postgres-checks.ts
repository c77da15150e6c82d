import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import { getErrorCode } from "../../store/database-errors.ts";
import { createPlainStatement } from "../../store/dialects/postgres/migrate.ts";
import { joinFragments } from "../../store/sql/render.ts";
import type { Check } from "./fixture.ts";
import { collectErrors } from "./server-checks.ts";

/** The engine uses these to decide whether to retry, wait, report a missing schema or bisect a batch. */
const SQL_STATES = ["40001", "40P01", "55P03", "3F000", "42883", "22P02", "23505"];

export const POSTGRES_CHECKS: readonly Check[] = [
  {
    name: "SQLSTATEs can be read",
    async run({ host }) {
      for (const state of SQL_STATES) {
        const statement = createPlainStatement(`do $$ begin raise exception using errcode = '${state}'; end $$`, false);
        for (const error of await collectErrors(host, statement)) assert.equal(getErrorCode(error, host.store), state);
      }
    },
  },
  {
    name: "errors do not contain a statement's values",
    async run({ host }) {
      const value = randomUUID();
      const fragments = ["select (1 / (length(", "::text) - length(", "::text)))::text as c0"];
      const text = joinFragments(fragments, (index) => `$${index + 1}`);
      const statement = { text, fragments, params: [value, value], returnsRows: true };
      for (const error of await collectErrors(host, statement)) {
        const printed = inspect(error, { depth: 5 });
        assert.match(printed, /division by zero/);
        assert.ok(!printed.includes(value), printed);
      }
    },
  },
];
