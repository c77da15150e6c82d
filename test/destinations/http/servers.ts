import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import * as net from "node:net";
import { buffer } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import { onTestFinished } from "vitest";

/** Listens on loopback until the test ends. */
export async function listen(server: net.Server, scheme = "http") {
  const openSockets = new Set<net.Socket>();
  let connectionCount = 0;
  server.on("connection", (socket) => {
    connectionCount++;
    openSockets.add(socket.on("error", () => {}).on("close", () => openSockets.delete(socket)));
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of openSockets) socket.destroy();
  });
  const { port } = server.address() as net.AddressInfo;
  return { port, openSockets, getConnectionCount: () => connectionCount, url: `${scheme}://127.0.0.1:${port}/` };
}

/** Records each request, then calls `respond`. */
export async function startHttpServer(
  respond: http.RequestListener = (_, response) => response.writeHead(204).end(),
  tls?: https.ServerOptions,
) {
  const requests: { url?: string; headers: http.IncomingHttpHeaders; body: Buffer; client?: unknown }[] = [];
  const listener: http.RequestListener = async (request, response) => {
    const client = tls && (request.socket as TLSSocket).getPeerCertificate().subject?.CN;
    const body = await buffer(request).catch(() => Buffer.alloc(0));
    requests.push({ url: request.url, headers: request.headers, body, client });
    respond(request, response);
  };
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  server.keepAliveTimeout = 0;
  return { ...(await listen(server, tls ? "https" : "http")), requests };
}

/** Calls `respond` for each request with its socket and the number of requests received on that socket. */
export function startRawServer(respond: (socket: net.Socket, count: number) => void) {
  return listen(
    net.createServer((socket) => {
      let count = 0;
      socket.on("data", (data) => data.includes("POST /") && respond(socket, ++count));
    }),
  );
}

/** Tunnels every CONNECT to `targetPort` on loopback, unless `control.behavior` is changed. */
export async function startProxy(targetPort: number, tls?: https.ServerOptions) {
  const connectRequests: { target?: string; authorization?: string }[] = [];
  const control = {
    behavior: "tunnel" as "tunnel" | "drop" | "hang" | "unresponsive target" | number,
    headerLines: "",
  };
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on("request", (_, response) => control.behavior !== "hang" && response.writeHead(400).end());
  server.on("connect", (request, socket) => {
    const { behavior } = control;
    connectRequests.push({ target: request.url, authorization: request.headers["proxy-authorization"] });
    socket.on("error", () => {});
    if (behavior === "drop") socket.destroy();
    else if (typeof behavior === "number") socket.end(`HTTP/1.1 ${behavior} No\r\n${control.headerLines}\r\n`);
    else if (behavior !== "tunnel") socket.on("end", () => socket.destroy()).resume();
    else {
      const target = net.connect(targetPort, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
      target.on("error", () => socket.destroy());
      socket.on("close", () => target.destroy());
      socket.pipe(target).pipe(socket);
    }
  });
  return { ...(await listen(server, tls ? "https" : "http")), connectRequests, control };
}

/** Creates a `dns.lookup` stub that sends no query. */
export function createLookup(resolveName: (name: string) => string[] | Promise<string[]>): net.LookupFunction {
  return async (name, _, done) => {
    try {
      done(
        null,
        (await resolveName(name)).map((address) => ({ address, family: net.isIP(address) })),
      );
    } catch (error) {
      done(error as Error, []);
    }
  };
}

export const loopbackLookup = createLookup(() => ["127.0.0.1"]);

export const neverResolve = <Value>() => new Promise<Value>(() => {});

export const createSystemError = (code: string, fields = {}) => Object.assign(new Error(code), { code, ...fields });
