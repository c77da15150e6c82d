import { randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { getErrorMessage } from "../../api/errors.ts";
import { createOptionError } from "../errors.ts";
import { decodeUtf8 } from "../values.ts";

export const FILES = {
  database: "hooklane.db",
  operatorKey: "operator.key",
  encryptionKey: "encryption.key",
  lastServe: "serve.json",
} as const;

export const OWNER_ONLY_MODE = 0o600;

const serveStateSchema = z.object({
  url: z.string(),
  /** Omitted for the default database, so that the data directory can be moved. */
  database: z.optional(z.string()),
  schema: z.optional(z.string()),
  shards: z.optional(z.int()),
  config: z.optional(z.string()),
});

/** The settings of the last `serve` with this data directory, which the other commands use as defaults. */
export type ServeState = z.output<typeof serveStateSchema>;

/** The directory for the database and keys of `serve`. It is created on the first write. */
export class DataDirectory {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  getPath(name: string): string {
    return join(this.path, name);
  }

  create(): void {
    const isNew = mkdirSync(this.path, { recursive: true, mode: 0o700 }) !== undefined;
    if (isNew) writeFileSync(this.getPath(".gitignore"), "*\n", { mode: OWNER_ONLY_MODE });
  }

  read(name: string): string | undefined {
    const path = this.getPath(name);
    try {
      return decodeUtf8(readFileSync(path), "It");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw createOptionError(
        `Cannot read ${path} (${getErrorMessage(error)}). Run as the user that owns it, or pass another --dir.`,
      );
    }
  }

  /** Writes the file atomically and durably, unless it already exists. */
  async writeOnce(name: string, content: string): Promise<void> {
    try {
      this.create();
      this.#writeAtomically(name, content, linkSync);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall !== "link" || !existsSync(this.getPath(name))) throw error;
    }
    // Windows cannot sync a directory.
    if (process.platform === "win32") return;
    const directory = await open(this.path);
    await directory.sync().finally(() => directory.close());
  }

  remove(name: string): void {
    rmSync(this.getPath(name), { force: true });
  }

  readServeState(): ServeState | undefined {
    const saved = this.read(FILES.lastServe);
    try {
      return saved === undefined ? undefined : serveStateSchema.parse(JSON.parse(saved));
    } catch {
      throw createOptionError(
        `${this.getPath(FILES.lastServe)} is corrupt. Delete it, and start "hooklane serve" again.`,
      );
    }
  }

  /** Does not create the data directory, so a service configured only by variables writes no file. */
  saveServeState(serve: ServeState): void {
    if (existsSync(this.path))
      this.#writeAtomically(FILES.lastServe, `${JSON.stringify(serve, null, 2)}\n`, renameSync);
  }

  #writeAtomically(name: string, content: string, move: (from: string, to: string) => void): void {
    const temporaryPath = this.getPath(`${name}.${randomUUID()}`);
    try {
      writeFileSync(temporaryPath, content, { mode: OWNER_ONLY_MODE, flush: true });
      move(temporaryPath, this.getPath(name));
    } finally {
      rmSync(temporaryPath, { force: true });
    }
  }
}
