import { Controller, Headers, HttpCode, Module, Post, RawBody, UnauthorizedException } from "@nestjs/common";
import { SignatureHeaders, WebhookSigner } from "hooklane/nestjs";
import { PrismaModule, PrismaService } from "./prisma";
import { serve } from "./serve";

const signer = new WebhookSigner();
const secret = process.env.WEBHOOK_SECRET as string;

/** The customer's side. */
@Controller("webhooks")
class ReceiverController {
  constructor(private readonly prisma: PrismaService) {}

  @Post()
  @HttpCode(204)
  async receive(@Headers() headers: SignatureHeaders, @RawBody() body: Buffer = Buffer.of()): Promise<void> {
    const { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signature } = headers;
    if (!signer.verifyWithTolerance(id, Number(timestamp), body, secret, signature)) throw new UnauthorizedException();
    const { orderId } = JSON.parse(body.toString()).data;
    // The id is stored in the transaction that acts on it, so a duplicate webhook cannot ship the order twice.
    const shipped = await this.prisma.$transaction(async (tx) => {
      const { count } = await tx.receivedWebhook.createMany({ data: { id }, skipDuplicates: true });
      return count === 1 && (await tx.shipment.create({ data: { orderId } }));
    });
    process.send?.(shipped ? "shipped the order" : "ignored a repeat");
  }
}

@Module({ imports: [PrismaModule], controllers: [ReceiverController] })
class ReceiverModule {}

void serve(ReceiverModule);
