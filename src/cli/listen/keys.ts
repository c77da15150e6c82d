import type { Endpoint } from "../../api/endpoints.ts";
import { createNotFoundError, getErrorMessage, HooklaneError } from "../../api/errors.ts";
import type { Hooklane } from "../../api/hooklane.ts";
import { normalizeSecret } from "../../crypto/secret.ts";
import { decodePublicKey } from "../../crypto/signing-key.ts";
import { getContext } from "../../runtime/context.ts";
import { createOptionError } from "../errors.ts";
import type { GlobalFlags } from "../flags.ts";
import { iteratePages } from "../terminal/pages.ts";
import { readValue } from "../values.ts";

export interface KeyFlags extends GlobalFlags {
  secret?: string[];
  publicKey?: string[];
  endpoint?: string;
}

/** The keys that verify one endpoint's webhooks. */
export interface Keys {
  secrets: string[];
  publicKeys: string[];
  endpointId: string | undefined;
}

export interface KeySource {
  /** Returns the keys of each endpoint that matches `host`, narrowed to those that match `path` if any do. */
  findKeys(host: string, path: string): Promise<Keys[]>;
  close(): Promise<void>;
}

export async function createKeySource(flags: KeyFlags): Promise<KeySource> {
  if (!flags.secret && !flags.publicKey) return createStoredKeySource(flags);
  const [secrets, publicKeys] = await Promise.all([readAll(flags.secret), readAll(flags.publicKey)]);
  for (const key of publicKeys) decodePublicKey(key);
  if (flags.publicKey && !flags.endpoint)
    throw createOptionError("--public-key needs --endpoint: v2a signs the endpoint's id.");
  const keys = [{ secrets: secrets.map(normalizeSecret), publicKeys, endpointId: flags.endpoint }];
  return { findKeys: async () => keys, close: async () => {} };
}

function readAll(values: readonly string[] = []): Promise<string[]> {
  return Promise.all(values.map(readValue));
}

/** Queries the database for each request, so that `serve` may start later and endpoints may change. */
function createStoredKeySource(flags: KeyFlags): KeySource {
  let opening: Promise<Hooklane> | undefined;

  async function open(): Promise<Hooklane> {
    try {
      const { bindCommandActor, openInstance } = await import("../setup/instance.ts");
      return bindCommandActor((await openInstance(flags, { keys: "decrypt" })).hooks);
    } catch (error) {
      opening = undefined;
      throw createNoKeysError(getErrorMessage(error));
    }
  }

  return {
    async findKeys(host, path) {
      opening ??= open();
      const hooks = await opening;
      const endpoints = flags.endpoint
        ? [await requireEndpoint(hooks, flags.endpoint)]
        : await findEndpointsByHost(hooks, host, path);
      return Promise.all(endpoints.map((endpoint) => getEndpointKeys(hooks, endpoint)));
    },
    close: async () => (await opening?.catch(() => undefined))?.close(),
  };
}

function createNoKeysError(cause: string): HooklaneError {
  return new HooklaneError("NOT_FOUND", `${cause} To verify with a specific secret, pass --secret.`);
}

async function requireEndpoint(hooks: Hooklane, id: string): Promise<Endpoint> {
  const endpoint = await hooks.endpoints.get(id);
  if (!endpoint) throw createNotFoundError("endpoint", id);
  return endpoint;
}

async function findEndpointsByHost(hooks: Hooklane, host: string, path: string): Promise<Endpoint[]> {
  const found: Endpoint[] = [];
  for await (const endpoints of iteratePages((page) => hooks.endpoints.list(page))) {
    found.push(...endpoints.filter(({ url }) => new URL(url).host === host.toLowerCase()));
  }
  if (found.length === 0)
    throw createNoKeysError(`No endpoint has a URL on ${host}. Behind a proxy, name one with --endpoint.`);
  const exact = found.filter(({ url }) => new URL(url).pathname === path);
  return exact.length > 0 ? exact : found;
}

async function getEndpointKeys(hooks: Hooklane, { id, signing }: Endpoint): Promise<Keys> {
  if (signing === "v1") return { secrets: [await hooks.endpoints.revealSecret(id)], publicKeys: [], endpointId: id };
  const publicKeys = getContext(hooks).config.signingKeys.map(({ publicKey }) => publicKey);
  if (publicKeys.length === 0)
    throw createOptionError("The endpoint signs with v2a. Set HOOKLANE_SIGNING_KEY, or pass --public-key.");
  return { secrets: [], publicKeys, endpointId: id };
}
