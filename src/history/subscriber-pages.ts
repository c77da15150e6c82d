import type { Session } from "../store/database.ts";
import { readAllSubscribers, readSubscribers, type SubscriberRow } from "../store/queries/subscribers.ts";

const PAGE_LIMITS = { maxRows: 2_000, maxBytes: 1024 * 1024 };

export type LoadedSubscriber = SubscriberRow & { subscription: string };

/** Yields the endpoints of `tenant`, or of every tenant if it is undefined, at their current revision. */
export async function* readSubscriberPages(db: Session, tenant?: string): AsyncGenerator<LoadedSubscriber[]> {
  for (let afterKey: number | undefined = 0; afterKey !== undefined;) {
    const rows: SubscriberRow[] = await (tenant === undefined
      ? db.run(readAllSubscribers, { ...PAGE_LIMITS, afterKey })
      : db.run(readSubscribers, { ...PAGE_LIMITS, tenants: [{ name: tenant, afterKey }] }));
    const page = rows.filter((row): row is LoadedSubscriber => row.subscription !== null);
    const isLastPage = page.length === rows.length && rows.length < PAGE_LIMITS.maxRows;
    afterKey = isLastPage ? undefined : page.at(-1)?.key;
    yield page;
  }
}
