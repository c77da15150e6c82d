import type { Hints } from "../store/store.ts";

export interface LocalWorker {
  readonly isRouter: boolean;
  /** `isCommitted` is false if the transaction may not have committed yet. */
  expectEvents(isCommitted: boolean): void;
  syncLanes(): void;
}

/** Notifies the workers of this process and of others, so that they check for work before their next poll. */
export class Wakeups {
  worker: LocalWorker | null = null;
  readonly #hints: Hints | null;

  constructor(hints: Hints | null) {
    this.#hints = hints;
  }

  /** Call after adding an event or a revision to the outbox. */
  notifyOutboxChanged(tx: object | undefined): void {
    if (this.worker?.isRouter) this.worker.expectEvents(tx === undefined);
    else this.#hints?.send("events");
  }

  /** Call after a statement with `wakeLanes` has committed. */
  notifyLanesChanged(): void {
    this.worker?.syncLanes();
    this.#hints?.send("lanes");
  }
}
