import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { getCurrentTime, type ReceivedRequest } from "./run-log.ts";

interface EventBody {
  id?: string;
  data: { number: number };
}

/** `null` means that no response is sent. */
export type Reply = (request: ReceivedRequest) => { status: number; delayMs: number } | null;

/** Records every request until the process exits. Returns a function that builds the URL of an endpoint. */
export async function startReceiver(requests: ReceivedRequest[], reply: Reply): Promise<(endpoint: number) => string> {
  const server = createServer({ keepAliveTimeout: 60_000 }, async (incoming, response) => {
    const body = await json(incoming).catch(() => null);
    if (!body) return; // The worker was killed while sending the body.
    const { events } = body as { events?: EventBody[] };
    const arrivedAt = getCurrentTime();
    const members = (events ?? [body as EventBody]).map(
      ({ id, data }, index): ReceivedRequest => ({
        endpoint: Number(incoming.url?.slice(1)),
        event: data.number,
        id: id ?? String(incoming.headers["webhook-id"]),
        batchIndex: events && index,
        signedAtSecond: Number(incoming.headers["webhook-timestamp"]),
        arrivedAt,
        endedAt: Infinity,
        accepted: false,
      }),
    );
    requests.push(...members);
    const markEnded = (): void => {
      const endedAt = getCurrentTime();
      for (const member of members) member.endedAt = Math.min(member.endedAt, endedAt);
    };
    response.once("close", markEnded);
    const plannedResponse = reply(members[0] as ReceivedRequest);
    if (!plannedResponse) return;
    for (const member of members) member.accepted = plannedResponse.status < 300;
    setTimeout(() => {
      markEnded();
      response.writeHead(plannedResponse.status).end();
    }, plannedResponse.delayMs);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (endpoint) => `http://127.0.0.1:${(server.address() as AddressInfo).port}/${endpoint}`;
}
