import type { BigIntStats } from "node:fs";
import { HooklaneError } from "../../../api/errors.ts";
import { getProcessGlobal } from "../../../util/process-global.ts";
import { isSameFile, listLockTypes, listOpenFiles, type OpenFile, statFile } from "./file-descriptors.ts";

/** With at most this many open descriptors, a scan is cheap enough to precede every write. */
const MAX_DESCRIPTORS_FOR_EVERY_WRITE = 256;
/** Otherwise, scans are this far apart for each open descriptor, unless the `-shm` file changes. */
const SCAN_INTERVAL_MS_PER_DESCRIPTOR = 0.1;

/**
 * The connections to each file that had a conflict, by path and inode. The conflict lasts until the process exits,
 * because a new connection would share their stale locks and WAL index. The references prevent garbage collection from
 * closing them: SQLite would then delete the WAL file that the other copy is writing to.
 */
const conflictedFiles = getProcessGlobal("sqlite.conflictedFiles", () => new Map<string, Set<object>>());

/**
 * Detects a second copy of the SQLite library, such as `node:sqlite` beside better-sqlite3, that uses the same file in
 * this process. POSIX locks belong to the process, so two copies do not exclude each other and overwrite each other's
 * commits (https://sqlite.org/howtocorrupt.html, section 2.3).
 *
 * In WAL mode, each copy opens the `-shm` file once, however many connections it has, so two descriptors mean two
 * copies. Without a WAL, a connection holds locks only during a transaction, so it is enough to wait for their release.
 */
export class SqliteCopyGuard {
  readonly #path: string;
  readonly #fileKey: string;
  readonly #connection: object;
  /** The `-shm` file that the connection has open, as of the last scan. */
  #shmStats: BigIntStats | undefined;
  #descriptorCount = 0;
  #scannedAt = Number.NEGATIVE_INFINITY;

  constructor(path: string, connection: object) {
    this.#path = path;
    this.#fileKey = `${statFile(path)?.ino}:${path}`;
    this.#connection = connection;
  }

  /**
   * Call in the same tick as the operation. Throws on a conflict, and returns false while another connection of this
   * process holds a lock that SQLite might not see. `attach` must read from the database, which opens the `-shm` file.
   */
  verify(writes: boolean, attach: () => void): boolean {
    this.#throwIfConflicted();
    const shmStats = statFile(`${this.#path}-shm`);
    if (this.#canSkipScan(shmStats, writes)) return true;
    const openFiles = this.#scan(shmStats);
    this.#throwIfConflicted();
    if (isSameFile(shmStats, this.#shmStats)) {
      this.#shmStats = shmStats;
      return true;
    }
    if (this.#isLockedInProcess(openFiles, shmStats)) return false;
    attach();
    this.#shmStats = statFile(`${this.#path}-shm`);
    if (this.#shmStats) this.#scan(this.#shmStats);
    this.#throwIfConflicted();
    return true;
  }

  /** False after a conflict, when closing would release the other copy's locks and delete its WAL file. */
  canClose(): boolean {
    this.#scan(statFile(`${this.#path}-shm`));
    return !conflictedFiles.get(this.#fileKey)?.add(this.#connection);
  }

  #canSkipScan(shmStats: BigIntStats | undefined, writes: boolean): boolean {
    if (performance.now() - this.#scannedAt > this.#descriptorCount * SCAN_INTERVAL_MS_PER_DESCRIPTOR) return false;
    // A copy that sees no lock of another process truncates the `-shm` file when it opens it, which changes `ctime`.
    if (!isSameFile(shmStats, this.#shmStats) || shmStats?.ctimeNs !== this.#shmStats?.ctimeNs) return false;
    return !writes || this.#descriptorCount > MAX_DESCRIPTORS_FOR_EVERY_WRITE;
  }

  /** Records a conflict if there is one, and returns the open files of this process. */
  #scan(shmStats: BigIntStats | undefined): OpenFile[] {
    const openFiles = listOpenFiles();
    this.#descriptorCount = openFiles.length;
    this.#scannedAt = performance.now();
    const copyCount = openFiles.filter(({ stats }) => isSameFile(stats, shmStats)).length;
    // A copy that closes its last connection deletes the `-wal` and `-shm` files, which this connection still has open.
    const wasDeleted =
      !isSameFile(shmStats, this.#shmStats) &&
      openFiles.some(({ stats }) => stats.nlink === 0n && isSameFile(stats, this.#shmStats));
    if (copyCount > 1 || wasDeleted) conflictedFiles.getOrInsert(this.#fileKey, new Set());
    return openFiles;
  }

  #isLockedInProcess(openFiles: readonly OpenFile[], shmStats: BigIntStats | undefined): boolean {
    const selectOpen = (file: BigIntStats | undefined): OpenFile[] =>
      openFiles.filter(({ stats }) => isSameFile(stats, file));
    const databaseFiles = selectOpen(statFile(this.#path));
    if (databaseFiles.length < 2) return false;
    // In WAL mode, idle connections hold read locks.
    if (shmStats) return selectOpen(shmStats).flatMap(listLockTypes).includes("WRITE");
    // Where locks cannot be listed, an open rollback journal still reveals a write transaction.
    return databaseFiles.flatMap(listLockTypes).length > 0 || selectOpen(statFile(`${this.#path}-journal`)).length > 0;
  }

  #throwIfConflicted(): void {
    if (!conflictedFiles.get(this.#fileKey)?.add(this.#connection)) return;
    throw new HooklaneError(
      "DATABASE_UNAVAILABLE",
      `Another copy of SQLite in this process (node:sqlite, or Prisma's better-sqlite3) has opened ${JSON.stringify(this.#path)}, or its WAL files were deleted. Two copies cannot see each other's locks and would lose commits. Share one handle: pass the app's own database or connected Prisma adapter to sqlite(), or use a separate file for Hooklane. Then restart the process.`,
    );
  }
}
