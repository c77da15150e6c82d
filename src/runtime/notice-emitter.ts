import { EventEmitter } from "node:events";
import { getErrorMessage, HooklaneError } from "../api/errors.ts";
import type { NoticeListener, NoticeName, Notices } from "../api/notices.ts";
import type { Logger } from "../api/options.ts";
import { runDetached } from "../util/async-context.ts";
import { escapeControlCharacters } from "../util/escape-control-characters.ts";

const MIN_LOG_INTERVAL_MS = 60_000;
const RECENT_ERROR_WINDOW_MS = 6_000;

const NOTICE_NAMES = Object.keys({
  "delivery.delivered": true,
  "delivery.retry_scheduled": true,
  "delivery.failed": true,
  "delivery.expired": true,
  "endpoint.degraded": true,
  "endpoint.opened": true,
  "endpoint.recovered": true,
  "endpoint.disabled": true,
  "worker.batch": true,
  "worker.error": true,
} satisfies Record<NoticeName, true>);

/** Calls the app's listeners. One that throws or rejects is logged, and affects neither the engine nor the others. */
export class NoticeEmitter {
  readonly #logger: Logger;
  readonly #loggedAt = new Map<string, number>();
  readonly #lastErrors = new Map<string, { at: number; text: string }>();
  readonly #emitter = new EventEmitter().setMaxListeners(0);

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  on<Name extends NoticeName>(name: Name, listener: NoticeListener<Name>): void {
    if (!NOTICE_NAMES.includes(name) || typeof listener !== "function") {
      const names = NOTICE_NAMES.join(", ");
      throw new HooklaneError("INVALID_INPUT", `on() takes a function and one of these names: ${names}.`);
    }
    // A listener that is added twice is called once.
    this.#emitter.off(name, listener).on(name, listener);
  }

  off<Name extends NoticeName>(name: Name, listener: NoticeListener<Name>): void {
    this.#emitter.off(name, listener);
  }

  hasListeners(name: NoticeName): boolean {
    return this.#emitter.listenerCount(name) > 0;
  }

  emit<Name extends NoticeName>(name: Name, notice: Notices[Name]): void {
    // EventEmitter.emit would skip the remaining listeners after one throws.
    for (const listener of this.#emitter.listeners(name)) {
      void runDetached(() =>
        Promise.try(listener, notice).catch((error) => this.#log(`calling a listener of ${name}`, error)),
      );
    }
  }

  /** Returns the errors of the last `RECENT_ERROR_WINDOW_MS`. A persistent failure repeats within that window. */
  getRecentErrors(): string[] {
    return [...this.#lastErrors.values()]
      .filter(({ at }) => performance.now() - at < RECENT_ERROR_WINDOW_MS)
      .map(({ text }) => text);
  }

  /** `activity` completes "Error while …", and must come from a fixed set. */
  reportError(activity: string, error: unknown): void {
    this.#lastErrors.set(activity, { at: performance.now(), text: describeError(activity, error) });
    this.#log(activity, error);
    this.emit("worker.error", { activity, error });
  }

  /** Logs each activity at most once per `MIN_LOG_INTERVAL_MS`, because an outage fails every loop many times a second. */
  #log(activity: string, error: unknown): void {
    const now = performance.now();
    if (now < (this.#loggedAt.get(activity) ?? -Infinity) + MIN_LOG_INTERVAL_MS) return;
    this.#loggedAt.set(activity, now);
    this.#logger.error({ activity }, describeError(activity, error));
  }
}

/** Uses only the message, because a driver's error object may contain the statement's parameters. */
function describeError(activity: string, error: unknown): string {
  return `Error while ${activity}: ${escapeControlCharacters(getErrorMessage(error))}`;
}
