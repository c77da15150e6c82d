import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { getErrorMessage } from "../../api/errors.ts";
import { createOptionError, summarizeError } from "../errors.ts";

/** Exceeds the usual idle timeout of load balancers (60 s), so that they never reuse a connection that is closing. */
const KEEP_ALIVE_MS = 75_000;
const IDLE_CLOSE_INTERVAL_MS = 50;

export interface Address {
  host: string;
  port: number;
}

export interface RunningServer {
  /** The server's URL for clients on this machine. */
  url: string;
  isLoopback: boolean;
  /** Waits for in-flight requests for at most `timeoutMs`. */
  close(timeoutMs: number): Promise<void>;
}

export async function startServer({ host, port }: Address, listener: RequestListener): Promise<RunningServer> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, listener);
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw createOptionError(
      summarizeError(error).code === "EADDRINUSE"
        ? `Port ${port} is already in use. Stop the process that uses it, or pass another --port.`
        : `Cannot listen on ${host}, port ${port} (${getErrorMessage(error)}). Check --host and --port.`,
    );
  }
  const bound = server.address() as AddressInfo;
  const reachable = ["0.0.0.0", "::"].includes(bound.address) ? "127.0.0.1" : bound.address;
  return {
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${bound.port}`,
    isLoopback: bound.address.startsWith("127.") || bound.address === "::1",
    async close(timeoutMs) {
      // close() ends only the connections that are idle at that moment. A busy client would keep its connection open.
      server.prependListener("request", (_request, response) => response.setHeader("connection", "close"));
      const idleCloseTimer = setInterval(() => server.closeIdleConnections(), IDLE_CLOSE_INTERVAL_MS);
      const deadline = setTimeout(() => server.closeAllConnections(), timeoutMs);
      await once(server.close(), "close");
      clearInterval(idleCloseTimer);
      clearTimeout(deadline);
    },
  };
}
