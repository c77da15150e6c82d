import { EventValidationError, HooklaneError } from "../api/errors.ts";
import type { Config } from "../config/config.ts";
import { isEnvelope } from "../domain/envelope.ts";
import type { NewEvent } from "../store/queries/publish.ts";
import { runWithTimeLimit, TIMED_OUT } from "../util/run-with-time-limit.ts";
import { compileSchema, VALIDATION_TIMEOUT_MS, type Validator } from "./json-schema.ts";

/** Events are validated in one `runWithTimeLimit` call, and so with one watchdog thread, for up to this long. */
const TIME_SLICE_MS = 20;
/** The time limit is extended by 1 ms for each `BYTES_PER_EXTRA_MS` bytes of the largest body. */
const BYTES_PER_EXTRA_MS = 8_192;

export interface StoredEventType {
  description: string | null;
  dataSchema: string | null;
  example: string | null;
  validates: boolean;
  archived: boolean;
  /** Compiled on first use. */
  validator?: Validator;
}

export interface InvalidEvent {
  index: number;
  error: HooklaneError;
}

/** Validation applies to the stored body, which is what receivers get. */
function parseData({ body, type, envelope }: NewEvent): unknown {
  const parsed: unknown = JSON.parse(body);
  return envelope !== 0 && isEnvelope(parsed, type) ? parsed.data : parsed;
}

/** The stored event types at one version. */
export class EventTypesSnapshot {
  readonly version: string;
  readonly types: ReadonlyMap<string, StoredEventType>;
  readonly #config: Pick<Config, "events" | "strictEvents">;

  constructor(config: Config, version: string, types: ReadonlyMap<string, StoredEventType>) {
    this.#config = config;
    this.version = version;
    this.types = types;
  }

  /** Applies `strictEvents` and the stored schemas. */
  findInvalidEvent(events: readonly NewEvent[]): InvalidEvent | undefined {
    if (this.types.size === 0 && !this.#config.strictEvents) return undefined;
    const checks: { index: number; event: NewEvent; validate: Validator }[] = [];
    for (const [index, event] of events.entries()) {
      const stored = this.types.get(event.type);
      if (this.#config.strictEvents && (!stored || stored.archived) && !this.#config.events.has(event.type)) {
        const cause = stored ? "is archived" : "is neither in the option events nor a stored event type";
        const message = `${JSON.stringify(event.type)} ${cause}, and strictEvents is true`;
        return { index, error: new EventValidationError([{ path: "type", message, reason: "not_registered" }]) };
      }
      if (!stored?.validates || stored.dataSchema === null) continue;
      stored.validator ??= compileSchema(stored.dataSchema);
      checks.push({ index, event, validate: stored.validator });
    }

    const maxBytes = checks.reduce((max, { event }) => Math.max(max, event.size), 0);
    const timeoutMs = VALIDATION_TIMEOUT_MS + Math.floor(maxBytes / BYTES_PER_EXTRA_MS);
    let position = 0;
    const runTimeSlice = (): InvalidEvent | undefined => {
      const endAt = performance.now() + TIME_SLICE_MS;
      for (let check = checks[position]; check && performance.now() < endAt; check = checks[++position]) {
        const issues = check.validate(parseData(check.event), "data");
        if (issues.length > 0) return { index: check.index, error: new EventValidationError(issues) };
      }
      return undefined;
    };
    for (let first = checks[0]; first; first = checks[position]) {
      const result = runWithTimeLimit(timeoutMs, runTimeSlice);
      if (result === undefined) continue;
      if (result !== TIMED_OUT) return result;
      const { index, event } = checks[position] ?? first;
      const message = `Validating data against the stored schema of ${JSON.stringify(event.type)} took more than ${timeoutMs} ms. Check the schema for a pattern that backtracks, or uniqueItems on a long array.`;
      return { index, error: new HooklaneError("LIMIT_EXCEEDED", message) };
    }
    return undefined;
  }

  assertValidEvent(event: NewEvent): void {
    const invalid = this.findInvalidEvent([event]);
    if (invalid) throw invalid.error;
  }
}
