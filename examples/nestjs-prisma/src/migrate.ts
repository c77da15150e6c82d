import { createHooklane } from "hooklane";
import { postgres } from "hooklane/postgres";
import { PrismaService } from "./prisma";

/** Replaces `prisma migrate deploy`. Hooklane's tables need no Prisma models. */
const APP_TABLES = [
  "orders (id text primary key, tenant_id text not null, cents integer not null)",
  "received_webhooks (id text primary key)",
  "shipments (id serial primary key, order_id text not null)",
];

async function migrate(): Promise<void> {
  const prisma = new PrismaService();
  for (const table of APP_TABLES) await prisma.$executeRawUnsafe(`create table if not exists ${table}`);
  await createHooklane({ store: postgres(prisma) }).migrate();
  await prisma.$disconnect();
}

void migrate();
