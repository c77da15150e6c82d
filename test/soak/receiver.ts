import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Ledger } from "./ledger.ts";

const SLOW_RESPONSE_MS = 500;
/** Too few to open the breaker, which would delay the other events. */
const FAILING_EVENT_INTERVAL = 7;

interface EventBody {
  data: { number: number };
}

/** The first segment of a request's path selects the behaviour. Only the latency of `/fast` is measured. */
export async function startReceiver(ledger: Ledger): Promise<{ origin: string; close(): void }> {
  const failedEventNumbers = new Set<number>();
  const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    const body = (await json(request).catch(() => null)) as (EventBody & { events?: EventBody[] }) | null;
    const path = request.url as string;
    const behaviour = path.split("/")[1];
    if (!body || behaviour === "hanging") return;
    if (behaviour === "slow") await sleep(SLOW_RESPONSE_MS);
    if (behaviour === "flaky") {
      const { number } = body.data;
      if (number % FAILING_EVENT_INTERVAL === 0 && !failedEventNumbers.delete(number)) {
        failedEventNumbers.add(number);
        response.writeHead(500).end("Try again.");
        return;
      }
    }
    for (const { data } of body.events ?? [body]) ledger.recordAcceptance(data.number, path, behaviour === "fast");
    response.end("ok");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
