import { fromPrisma } from "pg-boss";
import type { Sender, Setup } from "./contender.ts";
import { open as openPgBoss } from "./pg-boss.ts";
import { connectPrisma, createPrismaOrderPublisher } from "./prisma.ts";

/** Publishes in Prisma's transactions. The worker keeps its own pg pool, which is faster. */
export async function open(setup: Setup): Promise<Sender> {
  const prisma = await connectPrisma(setup);
  const sender = await openPgBoss(setup, (tx) => fromPrisma(tx as Parameters<typeof fromPrisma>[0]));
  const { sendInTransaction } = sender as Required<Sender>;
  return { ...sender, sendWithOrder: createPrismaOrderPublisher(prisma, sendInTransaction) };
}
