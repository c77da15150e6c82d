import type { Command } from "commander";
import { createNotFoundError } from "../../api/errors.ts";
import type { Tenant, TenantDeletionResult, TenantInput } from "../../api/tenants.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { createInvalidInputError, EXIT } from "../errors.ts";
import { appendList, createAction, type Flags, parseNonEmpty } from "../flags.ts";
import { printResult } from "../terminal/output.ts";
import { type PageFlags, printListing, withPageFlags } from "../terminal/pages.ts";
import { type Columns, formatDetails } from "../terminal/table.ts";
import { createHooksAction, withHooks } from "../with-hooks.ts";
import { parseJsonFlag } from "./endpoint-fields.ts";
import { applyResetFlag } from "./reset-flag.ts";

const TENANT_COLUMNS: Columns<Tenant> = {
  ID: ({ id }) => id,
  NAME: ({ name }) => name,
  "EXTERNAL ID": ({ externalId }) => externalId,
  CREATED: ({ createdAt }) => createdAt,
};

function formatTenant({ id, name, externalId, metadata, createdAt, updatedAt }: Tenant): string {
  return formatDetails({
    Id: id,
    Name: name,
    "External id": externalId,
    Metadata: metadata,
    Created: createdAt,
    Updated: updatedAt,
  });
}

function formatDeletion(id: string, result: TenantDeletionResult): string {
  const tenant = escapeControlCharacters(id);
  const counts = `endpoints: ${result.endpointsDeleted}, events: ${result.eventsDeleted}, deliveries: ${result.deliveriesDeleted}`;
  return result.complete
    ? `Deleted ${tenant} (${counts}).`
    : `Deleted part of ${tenant} (${counts}). A worker deletes the rest, and so does repeating this command.`;
}

export function addTenants(program: Command): void {
  const tenants = program.command("tenants").description("list, name and delete tenants");
  for (const add of [addList, addGet, addUpsert, addDelete]) add(tenants);
}

function addList(tenants: Command): void {
  withPageFlags(tenants.command("list", { isDefault: true }).description("list the tenants that have a record"))
    .option("--search <text>", "only those with this text in the id, name or external id")
    .option("--external-id <id>", "only the one with this external id", parseNonEmpty)
    .action(
      createHooksAction((hooks, flags: Flags<PageFlags & { search?: string; externalId?: string }>) => {
        const filter = { search: flags.search, ...(flags.externalId && { externalId: flags.externalId }) };
        return printListing(flags, {
          read: (page) => hooks.tenants.list({ ...filter, ...page }),
          columns: TENANT_COLUMNS,
          empty: "No tenant records.",
        });
      }),
    );
}

function addTenantCommand(tenants: Command, name: string, description: string): Command {
  return tenants.command(name).description(description).argument("<id>", "the tenant's id", parseNonEmpty);
}

function addGet(tenants: Command): void {
  addTenantCommand(tenants, "get", "show a tenant's record").action(
    createHooksAction(async (hooks, flags, id: string) => {
      const tenant = await hooks.tenants.get(id);
      if (!tenant) throw createNotFoundError("tenant", id);
      printResult(flags, tenant, formatTenant);
    }),
  );
}

type UpsertFlags = { name?: string; externalId?: string; metadata?: string; reset?: string[] };

function addUpsert(tenants: Command): void {
  addTenantCommand(tenants, "upsert", "create or update a tenant's record")
    .option("--name <text>", "a human-readable name")
    .option("--external-id <id>", "its id in another system", parseNonEmpty)
    .option("--metadata <json|@file>", "arbitrary JSON to store with the tenant")
    .option("--reset <flag>", "clear that flag's field; may be repeated", appendList)
    .action(
      createHooksAction(async (hooks, flags: Flags<UpsertFlags>, id: string) => {
        const metadata = await parseJsonFlag("--metadata", flags.metadata);
        const fields = applyResetFlag({ name: flags.name, externalId: flags.externalId, metadata }, flags.reset);
        printResult(flags, await hooks.tenants.upsert({ ...fields, id } as TenantInput), formatTenant);
      }),
    );
}

function addDelete(tenants: Command): void {
  addTenantCommand(tenants, "delete", "end a tenant's access, and permanently delete its endpoints and history")
    .option("--yes", "confirm the deletion, which cannot be undone")
    .action(
      createAction(async (flags: Flags<{ yes?: boolean }>, id: string) => {
        if (!flags.yes)
          throw createInvalidInputError("Deleting a tenant removes its history and cannot be undone. Add --yes.");
        const result = await withHooks(flags, (hooks) => hooks.tenants.delete(id));
        printResult(flags, result, () => formatDeletion(id, result));
        if (!result.complete) process.exitCode = EXIT.failed;
      }),
    );
}
