import { randomBytes } from "node:crypto";
import pg from "pg";
import type { TestProject } from "vitest/node";
import { CITUS_URL, dropCitusDatabase } from "./citus.ts";

declare module "vitest" {
  interface ProvidedContext {
    postgresTemplateName: string;
  }
}

/** Names the template that `createMigratedDatabase` creates on first use, and drops it from an external server. */
export default function setup(project: TestProject) {
  const templateName = `hooklane_template_${randomBytes(8).toString("hex")}`;
  project.provide("postgresTemplateName", templateName);
  return async () => {
    if (CITUS_URL) return dropCitusDatabase(templateName);
    if (!process.env.DATABASE_URL) return;
    const client = new pg.Client(process.env.DATABASE_URL);
    await client.connect();
    await client.query(`drop database if exists ${templateName}`).finally(() => client.end());
  };
}
