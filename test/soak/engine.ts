import { createHooklane, type Hooklane } from "../../src/index.ts";
import { postgres } from "../../src/store/dialects/postgres/index.ts";

/** Retention runs once a minute, so the row counts stop growing after three minutes. */
const RETENTION = { attemptResponses: "1m", deliveryResponses: "1m", bodies: "90s", history: "2m", audit: "2m" };

export function openEngine(databaseUrl: string): Hooklane {
  return createHooklane({
    store: postgres(databaseUrl),
    network: { allowPrivate: ["127.0.0.1/32"], allowHttp: true },
    encryptionKeys: [btoa("the encryption key of a soak run")],
    retry: { delays: ["1s", "5s"] },
    timeout: "5s",
    retention: RETENTION,
  });
}
