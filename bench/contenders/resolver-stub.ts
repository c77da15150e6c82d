import type { LookupFunction } from "node:net";
import { HOST_DOMAIN } from "../receiver/targets.ts";

const LOOKUP_DELAY_MS = 10;

/** Resolves every name in `HOST_DOMAIN` to loopback after a delay, and no other name. It sends no DNS query. */
export const lookupStub: LookupFunction = (name, options, callback) => {
  setTimeout(() => {
    if (!name.endsWith(`.${HOST_DOMAIN}`))
      callback(Object.assign(new Error(`Unknown host ${name}`), { code: "ENOTFOUND" }), "");
    else if (options.all) callback(null, [{ address: "127.0.0.1", family: 4 }]);
    else callback(null, "127.0.0.1", 4);
  }, LOOKUP_DELAY_MS);
};
