import type { Config } from "../../config/config.ts";
import { overrideRetry, type RetryPolicy } from "../../config/retry-options.ts";
import type { Revision, Settings } from "../../domain/revision.ts";
import { MissingDependencyError } from "../../endpoints/endpoint-client.ts";

export { type EndpointClient, MissingDependencyError } from "../../endpoints/endpoint-client.ts";

const DEFAULT_CONCURRENCY = 16;

/** One revision of an endpoint, with the instance's defaults applied. */
export interface EndpointConfig extends Omit<Revision, "subscription"> {
  revision: number;
  endpointId: string;
  retry: RetryPolicy;
  timeout: number;
  /** The maximum number of requests in flight. */
  maxConcurrency: number;
}

export function toEndpointConfig(
  revision: number,
  endpointId: string,
  { state, settings }: Omit<Revision, "subscription">,
  config: Config,
): EndpointConfig {
  const { retry, timeout, ordered, concurrency } = settings;
  return {
    state,
    settings,
    revision,
    endpointId,
    retry: overrideRetry(config.retry, retry),
    timeout: timeout ?? config.timeout,
    maxConcurrency: ordered === true ? 1 : (concurrency ?? DEFAULT_CONCURRENCY),
  };
}

/** Throws `MissingDependencyError` unless the endpoint's filter and transform are registered in this process. */
export function requireFunctions({ filter, transform }: Settings, { filters, transforms }: Config): void {
  if (filter !== null && !filters.has(filter)) {
    throw new MissingDependencyError(`the filter "${filter}" is not registered in the worker`);
  }
  if (transform !== null && !transforms.has(transform)) {
    throw new MissingDependencyError(`the transform "${transform}" is not registered in the worker`);
  }
}
