import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

interface Link {
  clientSocket: Socket;
  serverSocket: Socket;
}

/** Starts a loopback proxy to the server in `targetUrl`. Its faults affect only the connections that are open then. */
export async function startTcpProxy(targetUrl: string) {
  const url = new URL(targetUrl);
  const target = { host: url.hostname, port: Number(url.port) };
  const links = new Set<Link>();
  const server = createServer((clientSocket) => {
    const serverSocket = connect(target).on("error", () => {});
    const link = { clientSocket, serverSocket };
    links.add(link);
    clientSocket.on("error", () => {});
    clientSocket.on("close", () => {
      links.delete(link);
      serverSocket.destroy();
    });
    clientSocket.pipe(serverSocket).pipe(clientSocket);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => {
    server.close();
    for (const { clientSocket } of links) clientSocket.destroy();
  });
  await once(server, "listening");
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  /** Discards all traffic, as a firewall does after a connection's state expires. Returns the client sockets. */
  function dropTraffic(): Socket[] {
    return [...links].map(({ clientSocket, serverSocket }) => {
      serverSocket.unpipe().resume();
      return clientSocket.unpipe().resume();
    });
  }

  return {
    url: url.href,
    dropTraffic,
    /** Responds to the next request with a TCP reset, without forwarding it. */
    resetOnNextRequest() {
      for (const { clientSocket } of links) {
        clientSocket
          .unpipe()
          .resume()
          .once("data", () => clientSocket.resetAndDestroy());
      }
    },
    /** Forwards the next request, and replaces the response that contains `pattern` with a TCP reset. */
    resetOnResponse(pattern: RegExp) {
      for (const { clientSocket, serverSocket } of links) {
        serverSocket.unpipe().resume();
        serverSocket.on("data", (chunk) => {
          if (pattern.test(chunk.toString("latin1"))) clientSocket.resetAndDestroy();
          else clientSocket.write(chunk);
        });
      }
    },
  };
}
