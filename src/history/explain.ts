import type { Page } from "../api/common.ts";
import type { Explanation } from "../api/events.ts";
import { parseEventData } from "../domain/envelope.ts";
import { toRoutableEvent } from "../domain/match.ts";
import type { Revision } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";
import { findByIds, selectDeliveryDetails } from "../store/queries/history/deliveries.ts";
import { type EndpointStatusRow, selectEndpointStatuses } from "../store/queries/history/explain.ts";
import { computePageLimit } from "../store/queries/page-bytes.ts";
import { toDateOrNull } from "../util/to-date-or-null.ts";
import { decodeCursor, toPage } from "../validation/cursor.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { explainAbsence, explainDelivery } from "./explanations.ts";
import { explainQuery } from "./input.ts";
import { findEndpointKey, loadRevisions, requireEvent } from "./lookups.ts";
import { getPublicId } from "./view.ts";

export async function explainEvent(
  { db, loadIdCipher }: Context,
  scope: Scope,
  id: string,
  query: unknown,
): Promise<Page<Explanation>> {
  const { limit, cursor, endpointId } = parseOrThrow(explainQuery, query, "INVALID_INPUT", "query");
  const idCipher = await loadIdCipher();
  const [afterKey = 0] = decodeCursor(idCipher, cursor, 1) ?? [];
  // Read the event before its deliveries: if it is no longer in the outbox, all of its deliveries exist.
  const event = await requireEvent(db, scope, id);
  const tenant = event.broadcast ? scope : event.tenant;
  const endpointKey = await findEndpointKey(db, tenant, endpointId);
  if (endpointKey === null) return { items: [], nextCursor: null };
  const endpoints = await db.run(selectEndpointStatuses(event.seq, { tenant, endpointKey }, afterKey, limit + 1));
  const [rows, revisions] = await Promise.all([
    db.run(selectDeliveryDetails(findByIds(endpoints.flatMap(({ deliveryId }) => deliveryId ?? [])))),
    loadRevisions(
      db,
      endpoints.flatMap(({ revision, revisionAtPublish }) => [revision, revisionAtPublish]),
    ),
  ]);
  const deliveries = new Map(rows.map((row) => [row.endpointKey, row]));
  let parsed: unknown;
  const data = (): unknown => (parsed ??= parseEventData(event, event.type));
  const shared = { event, routable: toRoutableEvent(event), data, forOperator: scope === undefined };

  function explain(endpoint: EndpointStatusRow): Explanation {
    const [current, past] = [revisions.get(endpoint.revision) as Revision, revisions.get(endpoint.revisionAtPublish)];
    const explanationContext = { ...shared, endpoint, current, past };
    const delivery = deliveries.get(endpoint.key);
    const { code, message, at } = delivery
      ? explainDelivery(delivery, explanationContext)
      : explainAbsence(explanationContext);
    const url = delivery?.url ?? (delivery ? current : (past ?? current)).settings.shownUrl;
    const deliveryId = delivery ? getPublicId(idCipher, delivery) : null;
    const { description } = current.settings;
    return { endpointId: endpoint.endpointId, url, description, code, message, deliveryId, at: toDateOrNull(at) };
  }

  // Retention may have removed a deleted endpoint between the reads.
  const explainIfRetained = (endpoint: EndpointStatusRow): Explanation[] =>
    revisions.has(endpoint.revision) ? [explain(endpoint)] : [];
  const { items, nextCursor } = toPage(
    idCipher,
    endpoints,
    computePageLimit(endpoints, limit),
    ({ key }) => [key],
    explainIfRetained,
  );
  return { items: items.flat(), nextCursor };
}
