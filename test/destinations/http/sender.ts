import { onTestFinished } from "vitest";
import type { ClientCertificate } from "../../../src/api/endpoints.ts";
import type { NetworkOptions } from "../../../src/api/options.ts";
import { createTransport, type TransportOptions } from "../../../src/destinations/http/http-transport.ts";
import type { HttpResult } from "../../../src/destinations/http/transport.ts";
import { createSystemError, loopbackLookup } from "./servers.ts";

interface PostOptions {
  headers?: string[];
  body?: Buffer;
  timeoutMs?: number;
  clientCertificate?: ClientCertificate;
  onBodyReleased?: () => void;
}

/** A transport that resolves every name to 127.0.0.1. It fails the test if `onResult` is called synchronously or twice. */
export function createSender(network: NetworkOptions = {}, options: Partial<TransportOptions> = {}) {
  const transport = createTransport({
    network: { allowPrivate: true, lookup: loopbackLookup, ...network },
    responseChars: 4096,
    ...options,
  });
  onTestFinished(() => transport.close());
  const post = (
    url: string,
    { headers = [], body = Buffer.from("{}"), timeoutMs = 30_000, clientCertificate, onBodyReleased }: PostOptions = {},
  ) =>
    new Promise<HttpResult>((resolve) => {
      let isPending = false;
      transport.createRoute({ url, clientCertificate }).post(
        headers,
        body,
        timeoutMs,
        (result) => {
          if (!isPending)
            process.nextTick(() => {
              throw new Error("onResult was called synchronously or twice.");
            });
          isPending = false;
          resolve(result);
        },
        { onBodyReleased },
      );
      isPending = true;
    });
  return { post, close: () => transport.close() };
}

/** A transport with the default network policy that records dialed addresses and opens no socket. */
export function createRecordingSender(network: NetworkOptions, options: Partial<TransportOptions> = {}) {
  const dialedAddresses: string[] = [];
  const connect = async (address: string, port: number) => {
    dialedAddresses.push(`${address} ${port}`);
    throw createSystemError("ECONNREFUSED");
  };
  return { ...createSender({ allowPrivate: false, ...network }, { connect, ...options }), dialedAddresses };
}
