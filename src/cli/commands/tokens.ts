import type { Command } from "commander";
import { type Flags, parseNonEmpty, type TenantFlags, toTenantFilter } from "../flags.ts";
import { printResult } from "../terminal/output.ts";
import { formatCount } from "../terminal/text.ts";
import { createHooksAction } from "../with-hooks.ts";

export function addTokens(program: Command): void {
  program
    .command("tokens")
    .description("revoke portal links")
    .command("revoke")
    .description("revoke one token, or those of a tenant or of one of its actors")
    .argument("[id]", "the token's id", parseNonEmpty)
    .option("--tenant <id>", "the tokens of this tenant", parseNonEmpty)
    .option("--no-tenant", "the operator's tokens")
    .option("--actor <name>", "only the tokens of this actor", parseNonEmpty)
    .action(
      createHooksAction(async (hooks, flags: Flags<TenantFlags & { actor?: string }>, id: string | undefined) => {
        const [{ revokeTokens }, { getContext }] = await Promise.all([
          import("../../access/tokens.ts"),
          import("../../runtime/context.ts"),
        ]);
        const selector = { ...(id && { id }), ...toTenantFilter(flags), ...(flags.actor && { actor: flags.actor }) };
        const result = await revokeTokens(getContext(hooks), selector);
        printResult(flags, result, ({ revoked }) => `Revoked ${formatCount(revoked, "token")}.`);
      }),
    );
}
