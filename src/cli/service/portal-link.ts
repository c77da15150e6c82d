import { createTokens } from "../../http/tokens.ts";
import { getContext } from "../../runtime/context.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { createOptionError } from "../errors.ts";
import { readKeyListVariable } from "../setup/environment.ts";
import { requireOperatorKeys } from "../setup/operator-key.ts";
import type { InstanceFlags } from "../setup/options.ts";
import { printResult } from "../terminal/output.ts";
import { withHooks } from "../with-hooks.ts";

export interface PortalFlags extends InstanceFlags {
  tenant?: string;
  actor?: string;
  readOnly?: boolean;
  expiresIn: string;
  publicUrl?: string;
}

/** The link contains a token, so `serve` does not print it: its output is usually stored in a log. */
export function printPortalLink(flags: PortalFlags): Promise<void> {
  const { tenant, actor, readOnly, expiresIn } = flags;
  return withHooks(flags, async (hooks, { http, dataDirectory }) => {
    const secrets =
      http?.tokenSecret ??
      readKeyListVariable("HOOKLANE_TOKEN_SECRET") ??
      http?.operatorKey ??
      requireOperatorKeys(dataDirectory).keys;
    const tokens = createTokens(
      getContext(hooks),
      [secrets].flat().map((secret) => secret.trim()),
    );
    const url = flags.publicUrl ?? http?.publicUrl ?? dataDirectory.readServeState()?.url;
    if (!url) throw createOptionError('Run this where "hooklane serve" was started, or pass its URL as --public-url.');
    const principal = tenant === undefined ? ({ operator: true } as const) : { tenantId: tenant };
    const link = await tokens.create({ ...principal, actor, readOnly, expiresIn }, url.replace(/\/$/, ""));
    printResult(flags, link, () => escapeControlCharacters(link.url));
  });
}
