import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { EndpointInput, TenantApi } from "hooklane";
import { createVerifier, type Received } from "hooklane/receiver";

export interface ReceiverResponse {
  status: number;
  body: object;
}

export type EventHandler = (event: Received) => ReceiverResponse | Promise<ReceiverResponse>;

export const ACCEPTED: ReceiverResponse = { status: 200, body: { received: true } };
export const UNAVAILABLE: ReceiverResponse = { status: 503, body: { error: "Database is restarting" } };

export async function listen(listener: RequestListener): Promise<{ server: Server; url: string }> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** Starts a customer's server and registers it. `handleEvent` receives only requests with a valid signature. */
export async function addReceiver(
  { endpoints }: Pick<TenantApi, "endpoints">,
  endpoint: Omit<EndpointInput, "url">,
  handleEvent: EventHandler,
): Promise<Server> {
  const { server, url } = await listen(async (request, response) => {
    let result: ReceiverResponse;
    try {
      // Read for each request, so that the demo follows a rotation in the portal. A real receiver keeps its own copy.
      const verifier = createVerifier({ secrets: [await endpoints.revealSecret(id)] });
      result = await handleEvent(await verifier.verify(await buffer(request), request.headers));
    } catch (error) {
      result = { status: 400, body: { error: String(error) } };
    }
    response.writeHead(result.status, { "content-type": "application/json" }).end(JSON.stringify(result.body));
  });
  const { id } = await endpoints.create({ ...endpoint, url: `${url}/webhooks` });
  return server;
}
