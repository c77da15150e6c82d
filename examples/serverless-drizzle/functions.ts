import { db, hooks, orders } from "./database.ts";

interface Context {
  /** Keeps the instance alive after the response, as the function of that name does on Vercel or Netlify. */
  waitUntil(work: Promise<unknown>): void;
}

/** Called by the app, for a customer whom it has already authenticated. */
export async function placeOrder(tenantId: string, order: typeof orders.$inferInsert, context: Context): Promise<void> {
  await db.transaction(async (tx) => {
    await hooks.send({ tenantId, type: "order.created", data: order }, { tx });
    await tx.insert(orders).values(order);
  });
  // The first attempt is sent now. If the instance is frozen before that, the scheduled function sends it.
  context.waitUntil(hooks.drain({ deadline: "20s" }));
}

/** Schedule this for every minute. It sends retries, and whatever else is due. */
export function drainOnSchedule(): ReturnType<typeof hooks.drain> {
  return hooks.drain({ deadline: "50s" });
}
