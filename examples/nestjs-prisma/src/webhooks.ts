import { DynamicModule } from "@nestjs/common";
import { WebhookEvent, WebhookModule } from "hooklane/nestjs";
import { PrismaModule, PrismaService } from "./prisma";

export class OrderPlaced extends WebhookEvent {
  static readonly eventType = "order.placed";

  constructor(
    readonly orderId: string,
    readonly cents: number,
  ) {
    super();
  }
}

/** The shop and the worker share every setting except `deliver`. */
export function createWebhookModule({ deliver }: { deliver: boolean }): DynamicModule {
  return WebhookModule.forRootAsync({
    imports: [PrismaModule],
    inject: [PrismaService],
    useFactory: (prisma: PrismaService) => ({
      prisma,
      polling: { enabled: deliver },
      allowPrivateUrls: process.env.ALLOW_PRIVATE_URLS === "true",
    }),
  });
}
