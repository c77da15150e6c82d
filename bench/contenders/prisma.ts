import { PrismaPg } from "@prisma/adapter-pg";
import { postgres } from "hooklane/postgres";
import { generatePrismaClient } from "../../test/support/prisma.ts";
import type { OrderEvent, Sender, Setup } from "./contender.ts";
import { type HooklaneSender, openWithStore } from "./hooklane.ts";
import { APPLICATION_CONNECTIONS, createOrder, WORKER_CONNECTIONS } from "./orders.ts";

interface Orders {
  order: { create(input: { data: { id: string } }): Promise<unknown> };
}

export interface Prisma extends Orders {
  $transaction(work: (tx: Orders) => Promise<unknown>): Promise<unknown>;
}

export async function connectPrisma({ databaseUrl }: Setup): Promise<Prisma> {
  const { PrismaClient, remove } = await generatePrismaClient("postgresql");
  const adapter = new PrismaPg({ connectionString: databaseUrl, max: APPLICATION_CONNECTIONS + WORKER_CONNECTIONS });
  const prisma = new PrismaClient({ adapter });
  await prisma.$queryRawUnsafe("select 1"); // Loads the last of the generated files.
  remove();
  return prisma;
}

export function createPrismaOrderPublisher(
  prisma: Prisma,
  publish: (event: OrderEvent, tx: object) => Promise<unknown>,
): Sender["sendWithOrder"] {
  return (event) =>
    prisma.$transaction(async (tx) => {
      await tx.order.create({ data: createOrder() });
      await publish(event, tx);
    });
}

export async function open(setup: Setup): Promise<HooklaneSender> {
  const prisma = await connectPrisma(setup);
  const sender = await openWithStore(postgres(prisma), setup);
  return {
    ...sender,
    sendWithOrder: createPrismaOrderPublisher(prisma, (event, tx) => sender.hooks.send(event, { tx })),
  };
}
