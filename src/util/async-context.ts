import { AsyncResource } from "node:async_hooks";
import { isMap } from "node:util/types";

/**
 * An `AsyncResource` captures the `AsyncLocalStorage` stores that are current when it is created, and this module may
 * be imported lazily inside a request. Node has no API for an empty context, so the captured map of stores is removed.
 */
function createDetachedResource(): AsyncResource {
  const resource = new AsyncResource("Hooklane", { requireManualDestroy: true });
  for (const key of Object.getOwnPropertySymbols(resource)) {
    if (isMap(Reflect.get(resource, key))) Reflect.set(resource, key, undefined);
  }
  return resource;
}

const detachedResource = createDetachedResource();

/**
 * Calls `callback` synchronously with no `AsyncLocalStorage` store set. The timers, sockets and promises that it
 * creates do not inherit the caller's trace context, tenant or transaction.
 */
export function runDetached<Result>(callback: () => Result): Result {
  return detachedResource.runInAsyncScope(callback);
}
