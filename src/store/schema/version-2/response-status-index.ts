import type { ConcurrentIndex } from "../migration.ts";

/** The response status of an attempt, with 1000 for no response. Queries must repeat it to use the index. */
export const RESPONSE_STATUS_KEY = "coalesce(response_status, 1000)";

export const IS_NOT_2XX: string = `${RESPONSE_STATUS_KEY} >= 300`;

/** Omits 2xx responses, so that recording a success writes no entry. */
export const RESPONSE_STATUS_INDEX: ConcurrentIndex = {
  name: "hooklane_attempts_by_response_status",
  table: "attempts",
  definition: `((${RESPONSE_STATUS_KEY})) where ${IS_NOT_2XX}`,
};
