import { QueueKind } from "../../../src/domain/queue-kind.ts";
import { PagePart } from "../../../src/store/queries/pages.ts";

/** One lane's rows of the queue table, with the semantics of `readPages` and `activateDeliveries`. */
export class QueueModel {
  readonly rows = new Map();
  #lastId = 0;

  /** A manual retry passes the `id` of a row that has left the queue. */
  insert(kind, { id = ++this.#lastId, orderingKey = null, deliverAt = null, enqueuedAt = 0 } = {}) {
    const counts = { attempts: 0, countedAttempts: 0, maxAttempts: null };
    const times = { dueAt: 0, plannedAt: null, expiresAt: null, cancelledAt: null, enqueuedAt, deliverAt };
    this.rows.set(id, { id, kind, orderingKey, size: 2, body: "{}", ...times, ...counts });
    return id;
  }

  reschedule(id, dueAt, kind = QueueKind.timed) {
    const row = this.rows.get(id);
    const attempts = row.attempts + Number(kind === QueueKind.timed);
    const storedKey = kind === QueueKind.scheduled ? null : row.orderingKey;
    this.rows.set(id, { ...row, kind, dueAt, storedKey, attempts, countedAttempts: attempts });
  }

  listKeys() {
    return [...new Set(this.rows.values().flatMap(({ storedKey }) => (storedKey ? [storedKey] : [])))];
  }

  /** Activates two scheduled rows, and two of a key, at a time, so that short runs need several rounds. */
  activate({ now, dueBy, unparksAll, keys }) {
    const rows = [...this.rows.values()].sort((a, b) => a.id - b.id);
    const [scheduled, parked] = [QueueKind.scheduled, QueueKind.parked].map((kind) =>
      rows.filter((row) => row.kind === kind),
    );
    const unparked = keys.flatMap((key) => {
      const rowsWithKey = rows.filter(({ storedKey }) => storedKey === key).slice(0, 2);
      return parked.includes(rowsWithKey[0]) ? rowsWithKey.filter((row) => parked.includes(row)) : [];
    });
    scheduled.sort((a, b) => a.dueAt - b.dueAt);
    const due = scheduled.filter(({ dueAt }) => dueAt <= dueBy).slice(0, 2);
    const activated = [...due, ...(unparksAll ? parked : unparked)];
    for (const row of activated) {
      this.rows.set(row.id, { ...row, kind: QueueKind.timed, dueAt: row.dueAt || now, storedKey: row.orderingKey });
    }
    const nextScheduledAt = scheduled[due.length]?.dueAt ?? null;
    return { activatedCount: activated.length, nextScheduledAt, hasParked: Number(parked.length > 0) };
  }

  #findPredecessorId({ id, orderingKey }) {
    const earlier = [...this.rows.values()].filter(
      (row) => orderingKey && row.storedKey === orderingKey && row.id < id,
    );
    return earlier.length > 0 ? Math.max(...earlier.map((row) => row.id)) : null;
  }

  read({ fifo, tests, timed, ordered }, limit) {
    const getRows = (kind) => [...this.rows.values()].filter((row) => row.kind === kind).sort((a, b) => a.id - b.id);
    const toPage = (part, rows) =>
      rows.slice(0, limit).map((row) => ({ ...row, part, predecessorId: this.#findPredecessorId(row) }));
    const readAfterId = (part, kind, request) =>
      request
        ? toPage(
            part,
            getRows(kind).filter(({ id }) => id > request.afterId),
          )
        : [];
    const byDueAt = timed ? getRows(QueueKind.timed).sort((a, b) => a.dueAt - b.dueAt) : [];
    const isAfterCursor = ({ dueAt, id }) => dueAt > timed.afterDue || (dueAt === timed.afterDue && id > timed.afterId);
    return [
      ...readAfterId(PagePart.fifo, QueueKind.fifo, fifo),
      ...readAfterId(PagePart.tests, QueueKind.test, tests),
      ...readAfterId(PagePart.ordered, QueueKind.timed, ordered),
      ...toPage(
        PagePart.timed,
        byDueAt.filter((row) => isAfterCursor(row) && row.dueAt <= timed.dueBy),
      ),
      ...toPage(PagePart.nextDue, byDueAt.filter(({ dueAt }) => dueAt > timed.dueBy).slice(0, 1)),
    ];
  }
}
