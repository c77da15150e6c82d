import type { Health } from "../../api/hooklane.ts";
import { getContext } from "../../runtime/context.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { EXIT, summarizeError } from "../errors.ts";
import type { GlobalFlags } from "../flags.ts";
import type { Instance } from "../setup/instance.ts";
import { printResult } from "../terminal/output.ts";
import { type Color, colorize } from "../terminal/text.ts";
import { withHooks } from "../with-hooks.ts";
import { checkClock, checkConnection, checkDurability, checkSchema, checkSequences } from "./database-checks.ts";
import { checkBacklog, checkEndpoints, checkWorkers } from "./delivery-checks.ts";
import type { Finding } from "./finding.ts";
import { checkFiles, checkKeys } from "./secret-checks.ts";

type Check = Finding & { check: string };

const COLORS: Readonly<Record<Finding["status"], Color>> = { ok: "green", warn: "yellow", fail: "red" };

export async function runDoctor(flags: GlobalFlags): Promise<void> {
  const checks = await withHooks(flags, (_hooks, instance) => runChecks(instance)).catch((error): Check[] => [
    { check: "settings", ...toFailedFinding(error) },
  ]);
  const ok = checks.every(({ status }) => status !== "fail");
  printResult(flags, { ok, checks }, () => checks.map(formatCheck).join("\n"));
  if (!ok) process.exitCode = EXIT.failed;
}

/** Sets no `remedy`, because Hooklane's error messages include a hint. */
function toFailedFinding(error: unknown): Finding {
  return { status: "fail", message: summarizeError(error).message };
}

/** Read-only. A check is skipped if a check that it depends on has failed. */
async function runChecks(instance: Instance): Promise<Check[]> {
  const { hooks, location, config } = instance;
  const { db } = getContext(hooks);
  const checks: Check[] = [];
  async function runCheck(check: string, getFindings: () => Finding[] | Promise<Finding[]>): Promise<boolean> {
    const findings = await Promise.resolve()
      .then(getFindings)
      .catch((error) => [toFailedFinding(error)]);
    checks.push(...findings.map((finding) => ({ check, ...finding })));
    return findings.every(({ status }) => status !== "fail");
  }

  if (await runCheck("connection", () => checkConnection(db, location?.label ?? `the database of ${config}`))) {
    await runCheck("durability", () => checkDurability(db));
    await runCheck("clock", () => checkClock(db));
    if (await runCheck("schema", () => checkSchema(db))) {
      const health: Health = await hooks.health();
      await runCheck("sequences", () => checkSequences(db));
      await runCheck("keys", () => checkKeys(instance));
      await runCheck("workers", () => checkWorkers(health));
      await runCheck("backlog", () => checkBacklog(health));
      await runCheck("endpoints", () => checkEndpoints(hooks));
    }
  }
  await runCheck("files", () => checkFiles(instance));
  return checks;
}

function formatCheck({ check, status, message, remedy }: Check): string {
  const line = `${colorize(COLORS[status], status.padEnd(4))}  ${check.padEnd(10)}  ${escapeControlCharacters(message)}`;
  return remedy ? `${line}\n${" ".repeat(18)}${escapeControlCharacters(remedy)}` : line;
}
