import * as constants from "hooklane/nestjs";
import { HOOKLANE, WebhookEndpointAdminService, WebhookModule, WebhookService, WebhookSigner } from "hooklane/nestjs";
import { sqlite } from "hooklane/sqlite";
import { test as base, describe, expect } from "vitest";
import { getContext } from "../../src/runtime/context.ts";
import { bootModules, describeInNestApp, InvoicePaidEvent } from "./app.ts";

const createInMemoryOptions = (options = {}) => ({ store: sqlite(":memory:"), migrate: true, ...options });
const bootWith = (options) => bootModules({ imports: [WebhookModule.forRoot(options)] });
const getConfig = async (options) => getContext((await bootWith(createInMemoryOptions(options))).get(HOOKLANE)).config;

describe("options", () => {
  base("each maps to an engine option", async () => {
    const config = await getConfig({
      delivery: { timeout: 1_234, maxRetries: 5, jitter: false },
      circuitBreaker: { failureThreshold: 9, degradedThreshold: 7, cooldownMinutes: 60 },
      polling: { interval: 5_000, batchSize: 50, staleSendingMinutes: 5, maxConcurrency: 60, drainLoopDelayMs: 0 },
      retention: { eventPayloadRetentionDays: 1 },
    });
    expect(config).toMatchObject({
      timeout: 1_234,
      retry: { maxAttempts: 5, jitter: false },
      breaker: { failures: 9, degradedAt: 7, cooldown: 3_600_000 },
      worker: { poll: 5_000, pageSize: 50, lease: 300_000, concurrency: 60 },
      retention: { bodies: 86_400_000, automatic: false },
    });
  });

  base("omitted ones take the engine's defaults", async () => {
    expect(await getConfig({})).toMatchObject({
      timeout: 10_000,
      retry: { maxAttempts: 8, jitter: true },
      breaker: { failures: 5, cooldown: 300_000 },
      worker: { poll: 500, pageSize: 256, lease: 20_000, concurrency: undefined },
    });
  });

  base("null counts as absent", async () => {
    const config = await getConfig({
      prisma: null,
      delivery: null,
      polling: { staleSendingMinutes: null },
      retention: { eventPayloadRetentionDays: null },
      redaction: null,
      secretVault: null,
    });
    expect([config.retention.bodies, config.worker.lease, config.vault]).toEqual([undefined, 20_000, undefined]);
  });

  base("the exported defaults are valid options, and WEBHOOK_MODULE_OPTIONS injects the options", async () => {
    const options = createInMemoryOptions({
      delivery: { maxRetries: constants.DEFAULT_MAX_RETRIES },
      circuitBreaker: { cooldownMinutes: constants.DEFAULT_CIRCUIT_BREAKER_COOLDOWN_MINUTES },
      polling: {
        interval: constants.DEFAULT_POLLING_INTERVAL,
        batchSize: constants.DEFAULT_POLLING_BATCH_SIZE,
        staleSendingMinutes: constants.DEFAULT_STALE_SENDING_MINUTES,
      },
    });
    const app = await bootWith(options);
    expect(app.get(constants.WEBHOOK_MODULE_OPTIONS)).toBe(options);
    expect(getContext(app.get(HOOKLANE)).config).toMatchObject({
      timeout: constants.DEFAULT_DELIVERY_TIMEOUT,
      retry: { maxAttempts: 5, delays: constants.DEFAULT_BACKOFF_SCHEDULE.map((seconds) => seconds * 1_000) },
      breaker: { failures: constants.DEFAULT_CIRCUIT_BREAKER_THRESHOLD, cooldown: 3_600_000 },
      worker: { poll: 5_000, pageSize: 50, lease: 300_000 },
    });
  });

  base("engine options merge into a group, and take precedence", async () => {
    const engine = { retry: { statuses: [429], jitter: true }, snapshot: true };
    expect(await getConfig({ delivery: { maxRetries: 2, jitter: false }, engine })).toMatchObject({
      retry: { maxAttempts: 2, statuses: [429], jitter: true },
      snapshot: true,
    });
  });

  base.for([
    [{ store: undefined }, /needs a database/],
    [{ prisma: {} }, /not both/],
    [{ store: undefined, eventRepository: {} }, /eventRepository.*one option, store/],
    [{ endpointRepository: {}, deliveryRepository: {} }, /endpointRepository.*deliveryRepository/],
    [{ delivery: { maxRetries: Number.NaN } }, /delivery\.maxRetries/],
    [{ polling: { enabled: "false" } }, /polling\.enabled/],
    [{ poling: {} }, /poling/],
    [{ redaction: { sanitisePayload() {} } }, /redaction.*sanitizePayload/],
    [{ circuitBreaker: { degradedThreshold: 5 } }, /degradedThreshold: must be lower/],
    [{ engine: { snapshots: true } }, /snapshots/],
  ])("%j is rejected by name", async ([options, message]) => {
    await expect(bootWith(createInMemoryOptions(options))).rejects.toMatchObject({
      code: "INVALID_OPTION",
      message: expect.stringMatching(message),
    });
  });
});

describe("start-up", () => {
  class Settings {
    async createWebhookOptions() {
      return createInMemoryOptions({ delivery: { timeout: 77 } });
    }
  }
  const imports = [{ module: class SettingsModule {}, providers: [Settings], exports: [Settings] }];

  base.for([
    ["useFactory", { imports, inject: [Settings], useFactory: (settings) => settings.createWebhookOptions() }],
    ["useClass", { useClass: Settings }],
    ["useExisting", { imports, useExisting: Settings }],
  ])("forRootAsync takes %s", async ([, options]) => {
    const app = await bootModules({ imports: [WebhookModule.forRootAsync(options)] });
    expect(getContext(app.get(HOOKLANE)).config.timeout).toBe(77);
  });

  base("forRootAsync needs one source of options", () => {
    expect(() => WebhookModule.forRootAsync({})).toThrow(/one of useFactory/);
  });

  base("any module can inject the services, and use the tables in onModuleInit", async () => {
    let injected: unknown;
    const user = {
      provide: "user",
      inject: [WebhookEndpointAdminService, WebhookService, WebhookSigner, HOOKLANE],
      useFactory: (endpoints) => ({ onModuleInit: async () => (injected = await endpoints.listEndpoints()) }),
    };
    const early = { module: class Early {}, global: true, providers: [user] };
    await bootModules({ imports: [early, WebhookModule.forRoot(createInMemoryOptions())] });
    expect(injected).toEqual([]);
  });

  base("without a migration the app does not start, and says why", async () => {
    await expect(bootWith(createInMemoryOptions({ migrate: undefined }))).rejects.toMatchObject({
      code: "SCHEMA_OUTDATED",
      message: expect.stringContaining("migrate: true"),
    });
  });
});

describeInNestApp((test) => {
  test("a separate worker delivers what an API process publishes", async ({ app, boot, receiver }) => {
    await app.subscribe();
    const id = await app.webhooks.send(new InvoicePaidEvent());
    expect(await app.hooks.health()).toMatchObject({ running: false, workers: [] });
    await boot({ polling: undefined });
    expect(await receiver.waitFor(1)).toMatchObject([{ id }]);
  });

  test("closing waits for the request in flight and records it", async ({ app, boot, receiver }) => {
    const worker = await boot({ polling: undefined, stopTimeout: undefined });
    const { id } = await app.subscribe();
    let closing: Promise<void> | undefined;
    receiver.replyWith(async () => {
      closing = worker.close();
      await expect.poll(async () => (await worker.hooks.health()).running).toBe(false);
      return 200;
    });
    await app.webhooks.send(new InvoicePaidEvent());
    await receiver.waitFor(1);
    await closing;
    expect(await app.deliveries.getDeliveryLogs(id)).toMatchObject([{ status: "SENT" }]);
  });
});
