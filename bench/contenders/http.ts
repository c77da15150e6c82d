import { randomUUID } from "node:crypto";
import { Pool } from "undici";
import { launchEngine } from "../harness/engines.ts";
import type { Sender, Setup } from "./contender.ts";
import { open as openLibrary } from "./hooklane.ts";

interface ServiceClient extends Pick<Sender, "start"> {
  post(path: string, input: object, idempotencyKey?: string): Promise<{ id: string }>;
}

/** The service runs the API and the worker in a separate process. This process is its client, on the same cores. */
export async function launchService(setup: Setup, apiKey?: string): Promise<ServiceClient> {
  const service = await launchEngine(setup);
  const operatorKey = randomUUID();
  const pool = new Pool(await service.call("serve", operatorKey));
  const baseHeaders = { authorization: `Bearer ${apiKey ?? operatorKey}`, "content-type": "application/json" };

  // `dispatch` has the lowest client overhead, which leaves the most CPU to the service.
  function post(path: string, input: object, idempotencyKey?: string): Promise<{ id: string }> {
    const headers = idempotencyKey ? { ...baseHeaders, "idempotency-key": idempotencyKey } : baseHeaders;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let isAccepted = false;
      pool.dispatch(
        { method: "POST", path, headers, body: JSON.stringify(input) },
        {
          onRequestStart() {},
          onResponseStart(_, status) {
            isAccepted = status === 202;
          },
          onResponseData: (_, chunk) => void chunks.push(chunk),
          onResponseEnd() {
            const text = Buffer.concat(chunks).toString();
            if (isAccepted) resolve(JSON.parse(text));
            else reject(new Error(`POST ${path} was rejected: ${text}`));
          },
          onResponseError: (_, error) => reject(error),
        },
      );
    });
  }

  return { post, start: () => service.call("start") };
}

async function openService(setup: Setup, usesApiKey: boolean): Promise<Sender> {
  const { addEndpoints, hooks } = await openLibrary(setup);
  const apiKey = usesApiKey ? await hooks.apiKeys.create({ name: "benchmark", scopes: ["publish"] }) : undefined;
  const { post, start } = await launchService(setup, apiKey?.key);
  return {
    addEndpoints,
    send: async (event) => (await post("/v1/events", event)).id,
    sendMany: (events) => post("/v1/events/batch", { events }),
    start,
  };
}

export const open = (setup: Setup): Promise<Sender> => openService(setup, false);

export const openWithApiKey = (setup: Setup): Promise<Sender> => openService(setup, true);
