import type { Hooklane } from "../api/hooklane.ts";
import type { WebhookRetentionPurgeResult } from "./record-types.ts";

export class WebhookRetentionAdminService {
  readonly #hooks: Hooklane;

  constructor(hooks: Hooklane) {
    this.#hooks = hooks;
  }

  /** Applies the `retention` option. Retention is not automatic by default, so call this from a scheduler. */
  async purgeExpiredData(): Promise<WebhookRetentionPurgeResult> {
    const { eventsPurged, deliveriesPurged, attemptsPurged } = await this.#hooks.purge();
    return { eventsPurged, deliveriesPurged, attemptsPurged };
  }
}
