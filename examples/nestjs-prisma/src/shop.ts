import { Body, Controller, Module, Param, Post } from "@nestjs/common";
import { WebhookDeliveryAdminService, WebhookEndpointAdminService, WebhookService } from "hooklane/nestjs";
import { PrismaModule, PrismaService } from "./prisma";
import { serve } from "./serve";
import { createWebhookModule, OrderPlaced } from "./webhooks";

/** A real app takes the tenant from the signed-in user, not from the path. */
@Controller(":tenantId")
class ShopController {
  constructor(
    private readonly prisma: PrismaService,
    private readonly webhooks: WebhookService,
    private readonly endpoints: WebhookEndpointAdminService,
    private readonly deliveries: WebhookDeliveryAdminService,
  ) {}

  @Post("endpoints")
  registerEndpoint(@Param("tenantId") tenantId: string, @Body() { url, secret }: { url: string; secret?: string }) {
    return this.endpoints.createEndpoint({ tenantId, url, secret, events: ["order.*"] });
  }

  /** The order and its event commit together, or neither does. */
  @Post("orders")
  placeOrder(@Param("tenantId") tenantId: string, @Body() { id, cents }: { id: string; cents: number }) {
    return this.prisma.$transaction(async (tx) => {
      await tx.order.create({ data: { id, tenantId, cents } });
      return { eventId: await this.webhooks.sendToTenant(tenantId, new OrderPlaced(id, cents), { tx }) };
    });
  }

  @Post("events/:eventId/replay")
  replayEvent(@Param("tenantId") tenantId: string, @Param("eventId") eventId: string) {
    return this.deliveries.replayEvent(eventId, { tenantId });
  }
}

@Module({ imports: [PrismaModule, createWebhookModule({ deliver: false })], controllers: [ShopController] })
class ShopModule {}

void serve(ShopModule);
