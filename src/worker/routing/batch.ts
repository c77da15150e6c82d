import type { OutboxRow } from "../../store/queries/outbox.ts";
import type { Stream } from "./stream-queue.ts";
import type { Recipient } from "./subscription-set.ts";

/** What a batch does with one outbox row. Every prefix of a batch's items can be committed by itself. */
export interface BatchItem {
  /**
   * The stream whose quota the item uses. `row` belongs to another stream if it is a broadcast that `owner` waits for.
   */
  owner: Stream;
  row: OutboxRow;
  /** The endpoint key up to which the fan-out is then complete, or null to delete the row. */
  untilKey: number | null;
  recipients: readonly Recipient[];
  /** The streams that the row is copied to. */
  copies: readonly string[];
}

/** A row that cannot be routed as it is stored. */
export interface RowFailure {
  owner: Stream;
  row: OutboxRow;
  error: unknown;
}
