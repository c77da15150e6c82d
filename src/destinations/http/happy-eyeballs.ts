import { once } from "node:events";
import { connect, isIPv4, type Socket } from "node:net";
import { getErrorCode } from "../dispatch-error.ts";

const ATTEMPT_DELAY_MS = 250;
const MAX_ADDRESSES = 8;
/** These codes mean that this host lacks the address family, so the error of another address is reported instead. */
const NO_ROUTE_CODES = new Set(["ENETUNREACH", "EADDRNOTAVAIL", "EAFNOSUPPORT"]);

/** Opens a socket to the IP address `address`. Aborting `signal` destroys the socket, even after it has connected. */
export type Connect = (address: string, port: number, signal: AbortSignal) => Promise<Socket>;

export const connectTcp: Connect = async (host, port, signal) => {
  const socket = connect({ host, port, signal, noDelay: true });
  // Prevents an unhandled error event between the connection and the next listener, which TLS or undici adds.
  socket.on("error", () => {});
  await once(socket, "connect");
  return socket;
};

function interleaveFamilies(addresses: readonly string[]): string[] {
  const firstFamily = addresses.filter((address) => isIPv4(address) === isIPv4(addresses[0] ?? ""));
  const secondFamily = addresses.filter((address) => !firstFamily.includes(address));
  return addresses.flatMap((_, index) => [firstFamily[index] ?? [], secondFamily[index] ?? []].flat());
}

/**
 * Starts the next address whenever an attempt fails or has been pending for `ATTEMPT_DELAY_MS` (RFC 8305). Node's
 * `autoSelectFamily` aborts an attempt when it starts the next, so it fails for hosts with a higher round-trip time.
 */
export function connectHappyEyeballs(
  addresses: readonly string[],
  port: number,
  signal: AbortSignal,
  connectTo: Connect,
): Promise<Socket> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const remainingAddresses = interleaveFamilies(addresses).slice(0, MAX_ADDRESSES);
    const attempts = new Set<AbortController>();
    const errors: unknown[] = [];
    let timer: NodeJS.Timeout | undefined;

    function abortAllExcept(connected?: AbortController): void {
      clearTimeout(timer);
      remainingAddresses.length = 0;
      for (const attempt of attempts) if (attempt !== connected) attempt.abort();
    }

    function connectNextAddress(): void {
      clearTimeout(timer);
      const address = remainingAddresses.shift();
      if (address === undefined) {
        if (attempts.size === 0) reject(errors.find((error) => !NO_ROUTE_CODES.has(getErrorCode(error))) ?? errors[0]);
        return;
      }
      const attempt = new AbortController();
      attempts.add(attempt);
      if (remainingAddresses.length > 0) timer = setTimeout(connectNextAddress, ATTEMPT_DELAY_MS);
      connectTo(address, port, attempt.signal).then(
        (socket) => {
          abortAllExcept(attempt);
          resolve(socket);
        },
        (error) => {
          attempts.delete(attempt);
          errors.push(error);
          connectNextAddress();
        },
      );
    }

    signal.addEventListener("abort", () => abortAllExcept(), { once: true });
    connectNextAddress();
  });
}
