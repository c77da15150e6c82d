import type { SenderFactory, UrlValidator } from "../destination.ts";
import type { TokenCache } from "../oauth2/index.ts";
import { createAddressGuard } from "./address-guard.ts";
import { HttpSender } from "./http-sender.ts";
import type { TransportOptions } from "./http-transport.ts";
import type { Transport } from "./transport.ts";

export interface HttpDestination extends SenderFactory, UrlValidator {
  loadTransport(): Promise<Transport>;
}

/** Loads undici with the first sender, so that a process that only validates settings never loads it. */
export function createHttpDestination(options: TransportOptions): HttpDestination {
  const addressGuard = createAddressGuard(options.network);
  let transportPromise: Promise<Transport> | undefined;
  let tokens: TokenCache | undefined;
  let isClosed = false;

  async function importTransport(): Promise<Transport> {
    const { createTransport } = await import("./http-transport.ts");
    const transport = createTransport(options);
    if (isClosed) await transport.close();
    return transport;
  }

  const loadTransport = (): Promise<Transport> => (transportPromise ??= importTransport());

  return {
    loadTransport,
    validateSettings: ({ url }) => addressGuard.checkUrl(url),
    async createSender(settings) {
      const transport = await loadTransport();
      if (!settings.oauth2) return new HttpSender(transport, settings);
      const { OAuth2Sender, TokenCache } = await import("../oauth2/index.ts");
      tokens ??= new TokenCache();
      return new OAuth2Sender(transport, tokens, settings, settings.oauth2);
    },
    async close() {
      isClosed = true;
      // A failure to load has already been reported to the caller of `createSender`.
      const transport = await transportPromise?.catch(() => undefined);
      await transport?.close();
    },
  };
}
