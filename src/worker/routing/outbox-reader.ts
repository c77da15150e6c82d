import type { Database } from "../../store/database.ts";
import { DIALECTS } from "../../store/dialects/index.ts";
import { OutboxPart, type OutboxRow, readOutbox } from "../../store/queries/outbox.ts";
import type { BatchSize } from "./batch-size.ts";
import { isSharedStream, type Stream, type StreamQueue } from "./stream-queue.ts";

/** The outbox is scanned without the change cursor this often, which finds any row that the cursor has missed. */
export const SCAN_INTERVAL_MS = 5_000;
/** A tenant's smallest page. It also sets how many tenants a batch can have. */
export const MIN_PAGE_ROWS = 4;

/** The first rows of a stream, at least one, in order of seq. */
export interface Page {
  stream: Stream;
  rows: OutboxRow[];
  /** Whether the stream may have further rows. */
  isFull: boolean;
}

export interface OutboxSnapshot {
  serverIdentity: string;
  /** The tenants' pages are in the order of service. */
  pages: Page[];
}

/** Identifies the database history that the router's state was read from. */
interface Timeline {
  serverIdentity: string;
  latestRevision: { seq: number; createdAt: number | null };
}

/** Synchronizes a `StreamQueue` with the outbox, and reads the pages of the next batch. */
export class OutboxReader {
  readonly #db: Database;
  readonly #hasExactChanges: boolean;
  readonly #streams: StreamQueue;
  #changeCursor: string | null = null;
  #timeline: Timeline | null = null;
  /** The stream at which the scan in progress continues. */
  #scanFrom: string | null = "";
  #nextScanAt = 0;
  /** False until a scan has found the rows that predate `#changeCursor`. No page is returned before that. */
  #hasScanned = false;
  #readCount = 0;

  constructor(db: Database, streams: StreamQueue) {
    this.#db = db;
    this.#hasExactChanges = DIALECTS[db.store.dialect].outboxChanges.isExact;
    this.#streams = streams;
  }

  /** The longest wait before the next read. A scan starts with a regular poll, so an idle worker makes no extra query. */
  get maxWaitMs(): number {
    return this.#scanFrom === null ? SCAN_INTERVAL_MS : 0;
  }

  /** Returns null if the database has been failed over or restored. All state read from it must then be discarded. */
  async read(size: BatchSize, now: number): Promise<OutboxSnapshot | null> {
    if (now >= this.#nextScanAt) this.#scanFrom ??= "";
    const canReadPages = this.#hasScanned;
    const maxTenants = canReadPages ? Math.ceil(size.rows / MIN_PAGE_ROWS) : 0;
    const tenants = this.#streams.select(maxTenants, now, this.#readCount++ % 2 === 0);
    const requested = [...(canReadPages ? this.#streams.sharedStreams : []), ...tenants];
    // Consecutive scan pages overlap by one stream.
    const scanLimit = this.#scanFrom === null ? 0 : size.work + 1;
    const rows = await this.#db
      .run(readOutbox, {
        changeCursor: this.#changeCursor,
        requested: requested.map(({ name, afterSeq, hasSkippedRows }) => ({
          name,
          afterSeq,
          hasSkippedRows: Number(hasSkippedRows),
        })),
        maxUnrequested: maxTenants - tenants.length,
        tenantRows: size.rows,
        minPageRows: Math.min(MIN_PAGE_ROWS, size.rows),
        sharedPageRows: Math.ceil(size.work / 2),
        scanFrom: this.#scanFrom ?? "",
        scanLimit,
        knownRevision: this.#timeline?.latestRevision.seq ?? 0,
      })
      .catch((error) => {
        // Finding the changes takes time in proportion to their number, which no batch size reduces. A scan is paged.
        [this.#changeCursor, this.#scanFrom, this.#hasScanned] = [null, "", false];
        throw error;
      });

    const parts = Map.groupBy(rows, ({ part }) => part);
    const getPart = (name: keyof typeof OutboxPart): OutboxRow[] => parts.get(OutboxPart[name]) ?? [];
    const position = getPart("position")[0] as OutboxRow;
    const serverIdentity = position.type as string;
    if (this.#hasDiverged(serverIdentity, getPart("knownRevision")[0])) return null;
    const { seq = 0, expiresAt: createdAt = null } = getPart("latestRevision")[0] ?? {};
    this.#timeline = { serverIdentity, latestRevision: { seq, createdAt } };
    this.#changeCursor = position.stream;

    const requestedStreams = new Set(requested);
    for (const page of getPart("page")) {
      const stream = this.#streams.get(page.stream);
      const mayBeSkippedRow = !this.#hasExactChanges && stream?.hasSkippedRows && !requestedStreams.has(stream);
      if (!mayBeSkippedRow) this.#streams.rewind(page.stream, page.seq, true);
    }
    if (scanLimit > 0) this.#applyScan(getPart("streamHead"), scanLimit, now);
    const pages = canReadPages ? this.#createPages(getPart("page"), getPart("row"), requested, now) : [];
    return { serverIdentity, pages };
  }

  /** A lost or replaced revision reveals a restore that the server identity does not, such as one on SQLite. */
  #hasDiverged(serverIdentity: string, knownRevision: OutboxRow | undefined): boolean {
    if (this.#timeline === null) return false;
    const createdAt = knownRevision?.expiresAt ?? null;
    return serverIdentity !== this.#timeline.serverIdentity || createdAt !== this.#timeline.latestRevision.createdAt;
  }

  #applyScan(heads: OutboxRow[], scanLimit: number, now: number): void {
    for (const { stream, seq } of heads) {
      // Rewinding to a row that keeps failing could keep the stream from ever reaching its end.
      if (!this.#streams.get(stream)?.hasSkippedRows) this.#streams.rewind(stream, seq - 1, false);
    }
    this.#scanFrom = heads[scanLimit - 1]?.stream ?? null;
    if (this.#scanFrom !== null) return;
    this.#hasScanned = true;
    this.#nextScanAt = now + SCAN_INTERVAL_MS;
  }

  #createPages(headers: OutboxRow[], outboxRows: OutboxRow[], requested: Stream[], now: number): Page[] {
    const rowsByStream = Map.groupBy(outboxRows, ({ stream }) => stream);
    const pages = headers.flatMap(({ stream: name, seq: afterSeq, size: rowLimit }): Page[] => {
      const stream = this.#streams.get(name) as Stream;
      // A page that starts after the stream's cursor would overtake earlier rows.
      if (!rowLimit || afterSeq > stream.afterSeq || stream.retryAt > now) return [];
      const rows = (rowsByStream.get(name) ?? []).sort((a, b) => a.seq - b.seq);
      if (rows[0] === undefined) {
        this.#streams.delete(stream);
        return [];
      }
      const isFull = rows.length === rowLimit;
      stream.afterSeq = rows[0].seq - 1;
      stream.readUntilSeq = isFull ? (rows.at(-1) as OutboxRow).seq : Infinity;
      return [{ stream, rows, isFull }];
    });
    // Streams that this read has discovered rank after the first requested tenant, so that they cannot starve it.
    const ranks = new Map(requested.map((stream, index) => [stream, index]));
    const firstTenantRank = requested.findIndex(({ name }) => !isSharedStream(name));
    const getRank = ({ stream }: Page): number => ranks.get(stream) ?? firstTenantRank + 0.5;
    return pages.sort((a, b) => getRank(a) - getRank(b));
  }
}
