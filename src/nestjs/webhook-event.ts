import { EventValidationError } from "../api/errors.ts";

/** A subclass names its type in `static readonly eventType`. Its enumerable properties are sent as `data`. */
export abstract class WebhookEvent {
  declare static readonly eventType: string;

  get eventType(): string {
    const { eventType, name } = this.constructor as typeof WebhookEvent;
    if (eventType) return eventType;
    throw new EventValidationError([
      {
        path: "type",
        message: `is missing. Declare it in ${name}, as in: static readonly eventType = "order.created"`,
      },
    ]);
  }

  toPayload(): Record<string, unknown> {
    return Object.fromEntries(Object.entries(this));
  }
}
