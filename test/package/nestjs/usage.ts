// An app as it would be written for @nestarc/webhook. It is compiled inside the NestJS example.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, IncomingHttpHeaders } from "node:http";
import { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { DynamicModule, INestApplicationContext, Injectable, Module, Type } from "@nestjs/common";
import { ConfigModule, ConfigService } from "@nestjs/config";
import {
  DeliveryRecord,
  FetchHttpClient,
  PlaintextSecretVault,
  WebhookDeliveryAdminService,
  WebhookEndpointAdminService,
  WebhookEvent,
  WebhookHttpClient,
  WebhookModule,
  WebhookRetentionAdminService,
  WebhookService,
  WebhookSigner,
  WebhookUrlValidationError,
} from "hooklane/nestjs";
import { PrismaModule, PrismaService } from "./prisma";

export type Bootstrap = (module: Type) => Promise<INestApplicationContext>;

class InvoicePaid extends WebhookEvent {
  static readonly eventType = "invoice.paid";

  constructor(
    readonly invoice: string,
    readonly phone: string,
  ) {
    super();
  }
}

@Injectable()
class Billing {
  constructor(
    private readonly webhooks: WebhookService,
    readonly endpoints: WebhookEndpointAdminService,
    readonly deliveries: WebhookDeliveryAdminService,
    readonly retention: WebhookRetentionAdminService,
  ) {}

  publishInvoicePaid(tenant: string, invoice: string): Promise<string> {
    const options = { idempotencyKey: invoice, correlationId: "trace-1" };
    return this.webhooks.sendToTenant(tenant, new InvoicePaid(invoice, "555 0100"), options);
  }
}

@Module({ providers: [Billing] })
class BillingModule {}

function createAppModule(webhooks: DynamicModule): Type {
  @Module({ imports: [BillingModule, webhooks] })
  class AppModule {}
  return AppModule;
}

async function waitForStatuses(billing: Billing, endpointId: string, statuses: string): Promise<DeliveryRecord[]> {
  for (let attempt = 0; attempt < 1_200; attempt++, await sleep(50)) {
    const logs = await billing.deliveries.getDeliveryLogs(endpointId, { limit: 20 });
    if (logs.map(({ status }) => status).join() === statuses) return logs;
  }
  throw new Error(`The deliveries never became ${statuses}.`);
}

async function startReceiver(statuses: number[]) {
  const requests: { headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ headers: request.headers, body: await text(request) });
    response.writeHead(statuses.shift() ?? 200).end("private");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, requests, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/` };
}

async function assertLoopbackRejected(bootstrap: Bootstrap, prisma: PrismaService, url: string): Promise<void> {
  const app = await bootstrap(
    createAppModule(WebhookModule.forRoot({ prisma, migrate: true, polling: { enabled: false } })),
  );
  const rejection = await app
    .get(Billing)
    .endpoints.createEndpoint({ url, events: ["*"] })
    .catch((error: unknown) => error);
  await app.close();
  assert(rejection instanceof WebhookUrlValidationError);
  assert.deepEqual([rejection.reason, rejection.url, rejection.resolvedIp], ["loopback", url, "127.0.0.1"]);
}

function createConfiguredModule(observed: string[]): DynamicModule {
  const httpClient: WebhookHttpClient = new FetchHttpClient();
  return WebhookModule.forRootAsync({
    inject: [PrismaService, ConfigService],
    imports: [PrismaModule, ConfigModule],
    useFactory: (prisma: PrismaService, config: ConfigService) => ({
      prisma,
      httpClient,
      secretVault: new PlaintextSecretVault(),
      allowPrivateUrls: true,
      delivery: { maxRetries: Number(config.get("ATTEMPTS")) },
      polling: { maxDrainLoopsPerPoll: 3, drainWhileBacklogged: true, maxConcurrency: 20, batchSize: 10, interval: 50 },
      retention: {
        attemptResponseBodyRetentionDays: 0,
        deliveryResponseBodyRetentionDays: 0,
        eventPayloadRetentionDays: 0,
      },
      redaction: { sanitizeResponseBody: () => null, sanitizePayload: ({ phone: _, ...rest }) => rest },
      workerObserver: {
        onPollError: (error) => observed.push(`error ${error}`),
        onPollComplete: ({ claimed, sent, durationMs }) => assert(claimed >= sent && durationMs >= 0),
        onDeliveryComplete: ({ status }) => observed.push(status),
      },
    }),
  });
}

export async function exerciseModule(bootstrap: Bootstrap, tenantId: string): Promise<void> {
  const { server, requests, url } = await startReceiver([400, 400]);
  const prisma = new PrismaService();
  await assertLoopbackRejected(bootstrap, prisma, url).finally(() => prisma.$disconnect());

  const observed: string[] = [];
  const app = await bootstrap(createAppModule(createConfiguredModule(observed)));
  try {
    const billing = app.get(Billing);
    const { endpoints, deliveries } = billing;
    const { id, secret } = await endpoints.createEndpoint({ tenantId, url, events: ["invoice.paid"], secret: "auto" });
    const eventId = await billing.publishInvoicePaid(tenantId, "in_1");
    assert.equal(await billing.publishInvoicePaid(tenantId, "in_1"), eventId);

    const [failed] = await waitForStatuses(billing, id, "FAILED");
    assert.deepEqual([failed.eventId, failed.maxAttempts, failed.responseBody], [eventId, 3, null]);
    assert.equal(await deliveries.retryDelivery(failed.id), true);
    await waitForStatuses(billing, id, "FAILED");
    const bulk = await deliveries.retryFailedDeliveries({ limit: 10, eventType: "invoice.paid", endpointId: id });
    assert.deepEqual({ ...bulk }, { matched: 1, retried: 1, skipped: 0 });
    await waitForStatuses(billing, id, "SENT");
    assert.equal((await deliveries.getDeliveryAttempts(failed.id)).length, 3);

    const rotated = await endpoints.rotateSecret(id, { previousSecretExpiresAt: new Date(Date.now() + 600_000) });
    const replay = await deliveries.replayEvent(eventId, { tenantId, endpointIds: [id] });
    assert.equal(replay.deliveriesCreated, 1);
    await waitForStatuses(billing, id, "SENT,SENT");

    const { headers, body } = requests[3];
    const [timestamp, signature] = [Number(headers["webhook-timestamp"]), String(headers["webhook-signature"])];
    assert.equal(body, '{"type":"invoice.paid","data":{"invoice":"in_1"}}');
    assert(rotated && rotated.secret !== secret);
    assert(
      new WebhookSigner().verifyWithTolerance(eventId, timestamp, body, secret, signature, { toleranceSeconds: 300 }),
    );
    assert.equal((await billing.retention.purgeExpiredData()).eventsPurged, 1);
  } finally {
    await app.close();
    server.close();
  }
  assert.equal(observed.join(), "failed,failed,sent,sent");
}
