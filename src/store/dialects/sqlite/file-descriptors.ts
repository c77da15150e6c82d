import { type BigIntStats, fstatSync, readdirSync, readFileSync, statSync } from "node:fs";

export interface OpenFile {
  descriptor: number;
  stats: BigIntStats;
}

const DESCRIPTOR_DIRECTORY = process.platform === "linux" ? "/proc/self/fd" : "/dev/fd";

/** Lists the open descriptors of this process. Empty where the platform or Node's permission model hides them. */
export function listOpenFiles(): OpenFile[] {
  const names = returnUndefinedOnError(() => readdirSync(DESCRIPTOR_DIRECTORY)) ?? [];
  return names.flatMap((name) => {
    const descriptor = Number(name);
    // A listed descriptor may be closed by now, as the directory's own always is.
    const stats = returnUndefinedOnError(() => fstatSync(descriptor, { bigint: true }));
    return stats ? { descriptor, stats } : [];
  });
}

export function statFile(path: string): BigIntStats | undefined {
  return returnUndefinedOnError(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
}

export function isSameFile(first: BigIntStats | undefined, second: BigIntStats | undefined): boolean {
  return first !== undefined && second !== undefined && first.ino === second.ino && first.dev === second.dev;
}

/** Returns `READ` or `WRITE` for each POSIX lock that was acquired through the file's descriptor. Linux only. */
export function listLockTypes({ descriptor }: OpenFile): string[] {
  const info = returnUndefinedOnError(() => readFileSync(`/proc/self/fdinfo/${descriptor}`, "latin1")) ?? "";
  return info.match(/(?<=^lock:.* )(READ|WRITE)\b/gm) ?? [];
}

function returnUndefinedOnError<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
