import "reflect-metadata";
import { NestFactory } from "@nestjs/core";
import type { Hooklane } from "hooklane";
import { HOOKLANE, WebhookEvent, WebhookModule, WebhookService } from "hooklane/nestjs";
import { EVENT_TYPE } from "../scenarios/events.ts";
import type { OrderEvent, Setup } from "./contender.ts";
import { createSender, getEngineOptions, type HooklaneSender } from "./hooklane.ts";
import { connectPrisma, createPrismaOrderPublisher } from "./prisma.ts";

class OrderCreated extends WebhookEvent {
  static override readonly eventType = EVENT_TYPE;

  constructor(data: OrderEvent["data"]) {
    super();
    Object.assign(this, data);
  }
}

export async function open(setup: Setup): Promise<HooklaneSender> {
  const prisma = await connectPrisma(setup);
  // The scenario starts the worker when its measurement starts.
  const options = { prisma, migrate: true, polling: { enabled: false }, engine: getEngineOptions(setup) };
  const app = await NestFactory.createApplicationContext(WebhookModule.forRoot(options), { logger: ["error", "warn"] });
  const webhooks = app.get(WebhookService);
  const send = ({ tenantId, data }: OrderEvent, tx?: object): Promise<string> =>
    webhooks.sendToTenant(tenantId, new OrderCreated(data), tx && { tx });
  return {
    ...createSender(app.get<Hooklane>(HOOKLANE)),
    send,
    sendWithOrder: createPrismaOrderPublisher(prisma, send),
  };
}
