import type { Command } from "commander";
import { API_KEY_SCOPES, type ApiKey, type ApiKeyScope } from "../../api/access.ts";
import { createNotFoundError } from "../../api/errors.ts";
import {
  appendList,
  type Flags,
  parseDuration,
  parseNonEmpty,
  type TenantFlags,
  toTenantFilter,
  withTenantFlags,
} from "../flags.ts";
import { printError, printResult } from "../terminal/output.ts";
import { type PageFlags, printListing, withPageFlags } from "../terminal/pages.ts";
import type { Columns } from "../terminal/table.ts";
import { createHooksAction } from "../with-hooks.ts";

interface CreateFlags extends TenantFlags {
  scope: ApiKeyScope[];
  expiresIn?: string;
}

const API_KEY_COLUMNS: Columns<ApiKey> = {
  ID: ({ id }) => id,
  PREFIX: ({ keyPrefix }) => keyPrefix,
  TENANT: ({ tenantId }) => tenantId ?? "(all)",
  SCOPES: ({ scopes }) => scopes.join(","),
  USED: ({ lastUsedAt }) => lastUsedAt,
  EXPIRES: ({ expiresAt }) => expiresAt,
  REVOKED: ({ revokedAt }) => revokedAt,
  NAME: ({ name }) => name,
};

export function addApiKeys(program: Command): void {
  const apiKeys = program.command("api-keys").description("create, list and revoke API keys");

  withPageFlags(
    withTenantFlags(apiKeys.command("list", { isDefault: true }).description("list API keys, newest first")),
  ).action(
    createHooksAction((hooks, flags: Flags<TenantFlags & PageFlags>) =>
      printListing(flags, {
        read: (page) => hooks.apiKeys.list({ ...toTenantFilter(flags), ...page }),
        columns: API_KEY_COLUMNS,
        empty: "No API keys.",
      }),
    ),
  );

  apiKeys
    .command("create")
    .description("create an API key, and print it")
    .argument("<name>", "the key's name in the audit log", parseNonEmpty)
    .requiredOption("--scope <scope>", `one of ${API_KEY_SCOPES.join(", ")}; may be repeated`, appendList)
    .option("--tenant <id>", "limit the key to this tenant", parseNonEmpty)
    .option("--expires-in <period>", "such as 90d (default: never)", parseDuration)
    .action(
      createHooksAction(async (hooks, flags: Flags<CreateFlags>, name: string) => {
        const { scope: scopes, expiresIn } = flags;
        const created = await hooks.apiKeys.create({ name, scopes, expiresIn, ...toTenantFilter(flags) });
        printResult(flags, created, ({ key }) => key);
        if (!flags.json) printError(`Created the API key ${created.id}. Store the key now: it cannot be read again.`);
      }),
    );

  apiKeys
    .command("revoke")
    .description("revoke an API key")
    .argument("<id>", "the key's id", parseNonEmpty)
    .action(
      createHooksAction(async (hooks, flags, id: string) => {
        if (!(await hooks.apiKeys.revoke(id))) throw createNotFoundError("unrevoked API key", id);
        printResult(flags, { revoked: true }, () => "Revoked the API key.");
      }),
    );
}
