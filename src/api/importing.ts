import type { Vault } from "./options.ts";

export interface ImportOptions {
  /** The source PostgreSQL database, as a URL or a client. Default: Hooklane's database. */
  from?: string | object;
  /** The schema of the source tables. Default: the search path. */
  schema?: string;
  /** The source's `secretVault`, or `"plaintext"` if it had none. Default: Hooklane's own `vault`, if any. */
  vault?: Pick<Vault, "decrypt"> | "plaintext";
  /** Reads and validates everything, and writes nothing. */
  dryRun?: boolean;
  /** Called after each batch, with the counts so far. */
  onProgress?: (report: ImportReport) => void;
  /** Stops after the current batch, and returns the counts so far. */
  signal?: AbortSignal;
}

export interface ImportCounts {
  added: number;
  updated: number;
  unchanged: number;
  /** Not imported. `problems` says why. */
  skipped: number;
}

export interface ImportProblem {
  /**
   * `url_refused`: imported, but the network settings reject its URL. `pattern_dropped`: imported without a
   * subscription that matched nothing before and would now. `changed_in_both`: Hooklane's version was kept.
   * `removed`: deleted from the source tables, and now disabled. `maybe_sent`: pending deliveries that were imported as
   * cancelled, since retention may have deleted the record of sending them. `skipped`: not imported.
   */
  kind: "url_refused" | "pattern_dropped" | "changed_in_both" | "removed" | "maybe_sent" | "skipped";
  endpointId: string | null;
  eventId: string | null;
  /** The cause and a hint. Never contains a secret. */
  message: string;
}

export interface ImportReport {
  dryRun: boolean;
  /** True once everything has been read and nothing was skipped. */
  complete: boolean;
  endpoints: ImportCounts;
  events: ImportCounts;
  deliveries: ImportCounts;
  /** Attempts added. */
  attempts: number;
  /** Deliveries that this run queued for sending. */
  pending: number;
  /** Every problem with an endpoint, and the first 100 problems with events. */
  problems: ImportProblem[];
}

export interface SvixImportOptions {
  /** An API token of the Svix environment. The import only reads. */
  token: string;
  /** Default: the hosted service, in the token's region. */
  serverUrl?: string;
  /** Reads and validates everything, and writes nothing. */
  dryRun?: boolean;
  /** Called after each batch, with the counts so far. */
  onProgress?: (report: SvixImportReport) => void;
  /** Stops the import, which returns the counts so far. */
  signal?: AbortSignal;
}

export interface SvixImportProblem {
  /**
   * `headers_hidden`, `transformation`, `setting_dropped`: imported without that setting. The other kinds are those of
   * `ImportProblem`.
   */
  kind:
    | "headers_hidden"
    | "transformation"
    | "setting_dropped"
    | "url_refused"
    | "changed_in_both"
    | "removed"
    | "skipped";
  applicationId: string | null;
  /** The endpoint's id in Svix. */
  endpointId: string | null;
  eventType: string | null;
  /** The cause and a hint. Never contains a secret. */
  message: string;
}

export interface SvixImportReport {
  dryRun: boolean;
  /** True once everything has been read and nothing was skipped. */
  complete: boolean;
  applications: ImportCounts;
  eventTypes: ImportCounts;
  endpoints: ImportCounts;
  problems: SvixImportProblem[];
}
