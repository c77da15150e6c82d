import { isIP } from "node:net";
import type { Page } from "../api/common.ts";
import type { AttemptResult, Delivery } from "../api/deliveries.ts";
import type { Endpoint } from "../api/endpoints.ts";
import type { EventRecord, Explanation } from "../api/events.ts";
import { isDisabledByOperator } from "../endpoints/state.ts";
import type { TenantSettings } from "./settings.ts";

/** Matches candidates for `isIP`. A port may follow an unbracketed IPv6 address, as in "ECONNREFUSED ::1:443". */
const ADDRESS = /(?<![\w.])(?:[\da-f]{0,4}:){2,8}(?:\d+(?:\.\d+){3}|[\da-f]{0,5})|(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}/gi;

/** Redacts each IP address other than the host of `url`: it would reveal the operator's network to a tenant. */
export function redactAddresses(text: string, url = ""): string {
  const urlHost = URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$/g, "") : "";
  return text.replace(ADDRESS, (candidate) => {
    const address = [candidate, candidate.replace(/:\d*$/, "")].find((form) => isIP(form) !== 0);
    return address === undefined || address === urlHost ? candidate : "[hidden]";
  });
}

/** The clause of a URL error that names the `network` options, which only the operator can change. */
const NETWORK_OPTION_HINT = /,? or [^.,]*network\.allow\w+(?: \([^)]*\))?/g;

export function removeOperatorHints(text: string): string {
  return text.replace(NETWORK_OPTION_HINT, "");
}

/** Prepares the error text of a request to `url` for its tenant. */
export function redactErrorText(text: string, url?: string): string {
  return removeOperatorHints(redactAddresses(text, url));
}

export function redactEndpoint<Item extends Endpoint>(endpoint: Item, tenants: TenantSettings): Item {
  const { filter, transform } = endpoint;
  return {
    ...endpoint,
    filter: filter !== null && tenants.filters.includes(filter) ? filter : null,
    transform: transform !== null && tenants.transforms.includes(transform) ? transform : null,
    metadata: tenants.fields.includes("metadata") ? endpoint.metadata : null,
    stateReason: isDisabledByOperator(endpoint) ? null : endpoint.stateReason,
  };
}

/** A broadcast's envelope is shared by all tenants, and may name the endpoints, people or keys of others. */
export function redactEvent<Item extends EventRecord>(event: Item): Item {
  if (!event.broadcast) return event;
  return {
    ...event,
    endpointIds: null,
    channels: [],
    subject: null,
    idempotencyKey: null,
    correlationId: null,
    orderingKey: null,
  };
}

/** An error of a filter or transform comes from the operator's code, and may quote other tenants' data. */
const FUNCTION_FAILURE = /^The (filter|transform) ".*/s;
const QUOTED_FUNCTION_FAILURE = /\("The (filter|transform) ".*"\)/s;

export function redactAttempt<Item extends AttemptResult>(attempt: Item): Item {
  const error = attempt.error?.replace(FUNCTION_FAILURE, "The endpoint's $1 failed.") ?? null;
  return { ...attempt, resolvedIp: null, error: error && redactErrorText(error, attempt.url) };
}

export function redactDelivery<Item extends Delivery>(delivery: Item): Item {
  const { status, reason, lastAttempt } = delivery;
  return {
    ...delivery,
    // The stored reason names the filter.
    reason: status === "skipped" ? "The endpoint's filter rejected it." : reason,
    lastAttempt: lastAttempt && redactAttempt(lastAttempt),
  };
}

export function redactExplanation(explanation: Explanation): Explanation {
  const message = explanation.message.replace(QUOTED_FUNCTION_FAILURE, "(the endpoint's $1 failed)");
  return { ...explanation, message: redactErrorText(message, explanation.url) };
}

export function mapPageItems<Item>(
  view: (item: Item, tenants: TenantSettings) => Item,
): (page: Page<Item>, tenants: TenantSettings) => Page<Item> {
  return (page, tenants) => ({ ...page, items: page.items.map((item) => view(item, tenants)) });
}
