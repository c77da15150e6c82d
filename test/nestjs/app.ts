import type { ModuleMetadata } from "@nestjs/common";
import { Test } from "@nestjs/testing";
import type { Hooklane } from "hooklane";
import {
  type CreateEndpointDto,
  HOOKLANE,
  WebhookDeliveryAdminService,
  WebhookEndpointAdminService,
  WebhookEvent,
  WebhookModule,
  type WebhookModuleOptions,
  WebhookRetentionAdminService,
  WebhookService,
} from "hooklane/nestjs";
import { onTestFinished } from "vitest";
import { type createTestApi, type Fixtures, onEachDatabase } from "../support/fixtures.ts";

export class InvoicePaidEvent extends WebhookEvent {
  static readonly eventType = "invoice.paid";

  constructor(fields: object = {}) {
    super();
    Object.assign(this, fields);
  }
}

/** Closed when the test ends. */
export async function bootModules(metadata: ModuleMetadata) {
  const app = await Test.createTestingModule(metadata).compile();
  app.useLogger(false);
  await app.init();
  onTestFinished(() => app.close());
  return app;
}

type AppFixtures = Pick<Fixtures, "database" | "receiver" | "clock" | "logs">;

/** The worker is disabled unless `polling` enables it, so that tests deliver with `drain`. */
async function bootApp({ database, receiver, clock, logs }: AppFixtures, options: WebhookModuleOptions = {}) {
  const log = (_fields: unknown, message: string) => logs.push(message);
  const module = WebhookModule.forRoot({
    store: database.store(),
    migrate: true,
    allowPrivateUrls: true,
    polling: { enabled: false },
    stopTimeout: 0,
    ...options,
    engine: { clock, logger: { warn: log, error: log }, ...options.engine },
  });
  const app = await (await Test.createTestingModule({ imports: [module] }).compile()).init();
  const endpoints = app.get(WebhookEndpointAdminService);
  const hooks: Hooklane = app.get(HOOKLANE);
  return {
    close: () => app.close(),
    hooks,
    endpoints,
    webhooks: app.get(WebhookService),
    deliveries: app.get(WebhookDeliveryAdminService),
    retention: app.get(WebhookRetentionAdminService),
    subscribe: (dto: Partial<CreateEndpointDto> = {}, path = "/") =>
      endpoints.createEndpoint({ url: receiver.url + path, events: ["*"], ...dto }),
    async drainAfter(...delays: string[]) {
      await hooks.drain();
      for (const delay of delays) await clock.advance(delay).then(() => hooks.drain());
    },
  };
}

type App = Awaited<ReturnType<typeof bootApp>>;

function withApp(test: ReturnType<typeof createTestApi>) {
  return test.extend<{ boot(options?: WebhookModuleOptions): Promise<App>; app: App }>({
    boot: async ({ database, receiver, clock, logs }, use) => {
      const apps: App[] = [];
      await use(async (options) => apps[apps.push(await bootApp({ database, receiver, clock, logs }, options)) - 1]);
      await Promise.all(apps.map(({ close }) => close()));
    },
    app: async ({ boot }, use) => use(await boot()),
  });
}

export function describeInNestApp(suite: (test: ReturnType<typeof withApp>) => void) {
  onEachDatabase((test) => suite(withApp(test)));
}
