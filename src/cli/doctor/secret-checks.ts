import { statSync } from "node:fs";
import { getContext } from "../../runtime/context.ts";
import { FILES } from "../setup/data-directory.ts";
import { describeUndecryptable, getUndecryptableHint } from "../setup/encryption-keys.ts";
import type { Instance } from "../setup/instance.ts";
import { type KeyUsage, scanKeyUsage } from "../setup/key-usage.ts";
import { formatCount } from "../terminal/text.ts";
import { createFailure, createWarning, type Finding, withOkDefault } from "./finding.ts";

export async function checkKeys({ hooks, dataDirectory, config }: Instance): Promise<Finding[]> {
  const { db, secretCipher } = getContext(hooks);
  const toFinding = (usage: KeyUsage): Finding | [] => {
    const owners = formatCount(usage.endpointCount, "endpoint");
    if (usage.decryptError && config)
      return createFailure(`For ${owners}: ${usage.decryptError}`, `Correct the keys or the vault in ${config}.`);
    if (usage.decryptError)
      return createFailure(describeUndecryptable(usage), getUndecryptableHint(usage, dataDirectory));
    if (!usage.encrypted) {
      return createWarning(
        `The secrets of ${owners} are stored unencrypted.`,
        'Set the same HOOKLANE_ENCRYPTION_KEY in every process ("openssl rand -base64 32"), then run "hooklane reseal".',
      );
    }
    if (secretCipher.isCurrent(`${usage.tag}:`)) return [];
    return createWarning(
      `The secrets of ${owners} still need an earlier key.`,
      'Run "hooklane reseal" before you remove that key.',
    );
  };
  const usages = await scanKeyUsage(db, secretCipher);
  return withOkDefault(
    usages.flatMap(toFinding),
    usages.length > 0 ? "The stored secrets can be decrypted." : "No secret is stored yet.",
  );
}

export function checkFiles({ dataDirectory, location }: Instance): Finding[] {
  const database = location?.dialect === "sqlite" ? ["", "-wal", "-shm"].map((suffix) => location.source + suffix) : [];
  const paths = [FILES.operatorKey, FILES.encryptionKey, FILES.lastServe].map((name) => dataDirectory.getPath(name));
  const modes = [...paths, ...database].flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? { path, isShared: (stats.mode & 0o077) !== 0 } : [];
  });
  // Windows has no POSIX file modes.
  if (modes.length === 0 || process.platform === "win32") return [];
  const findings = modes
    .filter(({ isShared }) => isShared)
    .map(({ path }) => createWarning(`${path} is accessible to other users.`, "Run chmod 600 on it."));
  return withOkDefault(findings, "Only their owner can read the local files.");
}
