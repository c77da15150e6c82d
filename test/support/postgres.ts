import { randomBytes } from "node:crypto";
import pg from "pg";
import { inject } from "vitest";
import { CITUS_URL, createCitusDatabase, dropCitusDatabase } from "./citus.ts";

/** Undefined on a machine without a server: use `describe.skipIf(!postgresUrl)`. */
export const postgresUrl: string | undefined = inject("postgresUrl");

export interface TemporaryDatabase {
  name: string;
  url: string;
  /** Also ends the connections that are still open. */
  drop(): Promise<void>;
}

/** Runs SQL on a connection of its own. */
export async function queryOnce(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export async function createTestDatabase(templateName?: string): Promise<TemporaryDatabase> {
  if (!postgresUrl) throw new Error("There is no PostgreSQL server. Skip this test when postgresUrl is undefined.");
  const name = `hooklane_test_${randomBytes(8).toString("hex")}`;
  if (CITUS_URL)
    return { name, url: await createCitusDatabase(name, templateName), drop: () => dropCitusDatabase(name) };
  await queryOnce(postgresUrl, `create database ${name} template ${templateName ?? "template1"}`);
  const url = new URL(postgresUrl);
  url.pathname = name;
  const drop = async () => void (await queryOnce(postgresUrl, `drop database ${name} with (force)`));
  return { name, url: url.href, drop };
}
