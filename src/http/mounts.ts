import type { IncomingMessage, OutgoingHttpHeader, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { ParsedRequest } from "./body.ts";

/** The mount point and the framework objects of one request. */
export interface RequestTransport {
  /** The prefix to strip from the URL, if it is still present. */
  basePath: string;
  /** The prefix that the client used. */
  mountPath: string;
  incoming?: ParsedRequest;
  outgoing?: ServerResponse;
  /** The framework's own request, for `authorize`. */
  native?: unknown;
}

export type NodeListener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** Takes a Fastify instance. It is typed `unknown` so that Fastify need not be installed. */
export type FastifyPlugin = (instance: unknown) => Promise<void>;

interface FastifyReply {
  raw: ServerResponse;
  getHeaders(): Record<string, OutgoingHttpHeader | undefined>;
  hijack(): void;
}

interface FastifyInstance {
  prefix: string;
  removeAllContentTypeParsers(): void;
  addContentTypeParser(type: string, parse: () => Promise<void>): void;
  all(path: string, handle: (request: { raw: IncomingMessage }, reply: FastifyReply) => Promise<void>): void;
}

type FetchHandler = (request: Request, transport: RequestTransport) => Response | Promise<Response>;

type NodeRequest = IncomingMessage & { originalUrl?: string };

function createListener(serve: FetchHandler, getTransport: (incoming: NodeRequest) => RequestTransport): NodeListener {
  return getRequestListener(
    (request, { incoming, outgoing }) =>
      serve(request, { ...getTransport(incoming as NodeRequest), incoming, outgoing: outgoing as ServerResponse }),
    // By default the adapter replaces the app's global Request and Response.
    { overrideGlobalObjects: false, hostname: "localhost" },
  );
}

export function createNodeListener(serve: FetchHandler, basePath: string): NodeListener {
  return createListener(serve, (incoming) => {
    const { url = "", originalUrl = url } = incoming;
    if (originalUrl === url) return { basePath, mountPath: basePath, native: incoming };
    // Express and compatible frameworks have already stripped the prefix from `url`.
    const fullPath = getUrlPath(originalUrl);
    return { basePath: "", mountPath: fullPath.slice(0, fullPath.length - getUrlPath(url).length), native: incoming };
  });
}

export function createFastifyPlugin(serve: FetchHandler, onRegister: (prefix: string) => void): FastifyPlugin {
  return async (instance) => {
    const fastify = instance as FastifyInstance;
    const basePath = fastify.prefix.replace(/\/$/, "");
    onRegister(basePath);
    const nativeRequests = new WeakMap<IncomingMessage, unknown>();
    const listen = createListener(serve, (raw) => ({ basePath, mountPath: basePath, native: nativeRequests.get(raw) }));
    // Leaves bodies unread, in this plugin's scope only.
    fastify.removeAllContentTypeParsers();
    fastify.addContentTypeParser("*", async () => {});
    for (const path of ["/", "/*"]) {
      fastify.all(path, (request, reply) => {
        nativeRequests.set(request.raw, request);
        // Hijacking would drop the headers that the app's hooks have set, such as those for CORS.
        for (const [name, value] of Object.entries(reply.getHeaders())) if (value) reply.raw.setHeader(name, value);
        reply.hijack();
        return listen(request.raw, reply.raw);
      });
    }
  };
}

function getUrlPath(url: string): string {
  return url.replace(/\/?(\?.*)?$/, "");
}
