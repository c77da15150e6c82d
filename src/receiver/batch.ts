import { EventValidationError } from "../api/errors.ts";
import type { EventSchemas } from "../api/events.ts";
import type { BatchedEvent } from "../domain/batch.ts";
import { type ReceivedEvent, validateEvent } from "./typed-event.ts";

export type BatchItem<Schemas extends EventSchemas = EventSchemas> = ReceivedEvent<Schemas> & {
  /** The event's id, by which to deduplicate it. A retry can put it into another batch. */
  id: string;
  /** Null if the body has no `timestamp`. */
  publishedAt: Date | null;
};

export function parsePublishedAt(timestamp: unknown): Date | null {
  const time = typeof timestamp === "string" ? Date.parse(timestamp) : Number.NaN;
  return Number.isNaN(time) ? null : new Date(time);
}

/** Rejects with `EventValidationError` for the first invalid event. Its paths start with `events.<index>`. */
export async function validateBatch<Schemas extends EventSchemas>(
  schemas: EventSchemas | undefined,
  events: readonly BatchedEvent[],
): Promise<BatchItem<Schemas>[]> {
  const items: BatchItem<Schemas>[] = [];
  for (const [index, event] of events.entries()) {
    const validated = await validateEvent<Schemas>(schemas, event).catch((error) => {
      if (!(error instanceof EventValidationError)) throw error;
      throw new EventValidationError(
        error.issues.map((issue) => ({ ...issue, path: `events.${index}.${issue.path}` })),
      );
    });
    items.push({ ...validated, id: event.id, publishedAt: parsePublishedAt(event.timestamp) });
  }
  return items;
}
