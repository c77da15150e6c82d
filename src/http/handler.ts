import type { Registry } from "prom-client";
import type { RevokeTokensResult, TokenSelector } from "../api/access.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Hooklane } from "../api/hooklane.ts";
import { getContext } from "../runtime/context.ts";
import { createCachedHealth } from "../telemetry/cached-health.ts";
import { createMetrics } from "../telemetry/metrics.ts";
import { createApp } from "./app.ts";
import { createAuthenticate } from "./authenticate.ts";
import { createCatalogueReader } from "./catalogue/index.ts";
import { buildWebhooks } from "./catalogue/webhooks.ts";
import { createFastifyPlugin, createNodeListener, type FastifyPlugin, type NodeListener } from "./mounts.ts";
import { buildOpenApiDocument } from "./openapi.ts";
import type { HandlerOptions, TokenInput } from "./options.ts";
import type { Service } from "./route.ts";
import { ROUTES, ROUTES_BY_TAG } from "./routes/index.ts";
import { parseSettings, type Settings } from "./settings.ts";
import { createTokens } from "./tokens.ts";
import type { AccessToken } from "./wire-types.ts";

export interface Handler {
  /** For Hono, Next.js and other frameworks based on the Fetch API. */
  fetch(request: Request): Promise<Response>;
  /** For `http.createServer`, and `app.use` in Express and NestJS. */
  node: NodeListener;
  /** For `app.register(handler.fastify, { prefix })`. */
  fastify: FastifyPlugin;
  /** Creates a short-lived token, and a portal link that contains it. */
  createToken(input: TokenInput): Promise<AccessToken>;
  /** Every process on this database rejects the selected tokens within one second. */
  revokeTokens(selector: TokenSelector): Promise<RevokeTokensResult>;
  /** The registry behind `/metrics`, for merging into the app's own. */
  metrics: Registry;
  /** Stops counting the instance's deliveries. The instance stays open. */
  close(): void;
}

/** Creates the handler for the API, the portal and the telemetry routes of one instance. */
export function createHandler(hooks: Hooklane, options: HandlerOptions): Handler {
  const service = createService(hooks, parseSettings(options));
  const { basePath, publicUrl } = service.settings;
  const app = createApp(service, ROUTES);
  let linkPath = basePath;
  return {
    fetch: async (request) => app.fetch(request, { basePath, mountPath: basePath }),
    node: createNodeListener(app.fetch, basePath),
    fastify: createFastifyPlugin(app.fetch, (prefix) => {
      linkPath ||= prefix;
    }),
    createToken: (input) => service.tokens.create(input, publicUrl ?? linkPath),
    revokeTokens: (selector) => service.tokens.revoke(selector),
    metrics: service.metrics.registry,
    close: service.metrics.close,
  };
}

function createService(hooks: Hooklane, settings: Settings): Service {
  const context = getContext(hooks);
  const { config } = context;
  const registered = {
    filters: [...config.filters.keys()],
    transforms: [...config.transforms.keys()],
    destinations: [...config.destinations].map(([type, { label, fields }]) => ({ type, label, fields: [...fields] })),
  };
  for (const list of ["filters", "transforms"] as const) {
    const unknown = settings.tenants[list].find((name) => !registered[list].includes(name));
    if (unknown) {
      throw new HooklaneError(
        "INVALID_OPTION",
        `tenants.${list} names "${unknown}", which is not registered in the option ${list}.`,
      );
    }
  }
  const health = createCachedHealth(hooks);
  const tokens = createTokens(context, settings.tokenSecret ?? settings.operatorKey);
  const readCatalogue = createCatalogueReader(getContext(hooks), settings.eventTypes);
  let document: object | undefined;
  return {
    hooks,
    settings,
    registered,
    tokens,
    authenticate: createAuthenticate(context, settings, tokens),
    metrics: createMetrics(hooks, health),
    logger: config.logger,
    readCatalogue,
    maxEventBytes: config.limits.bodyBytes,
    creationMutexes: new Map(),
    getCachedHealth: health,
    async getOpenApiDocument() {
      document ??= buildOpenApiDocument(ROUTES_BY_TAG);
      return { ...document, webhooks: buildWebhooks(await readCatalogue(), config) };
    },
  };
}
